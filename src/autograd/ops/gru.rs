//! A GRU, and its fused step.

use super::linear::Activation;
use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::gpu::Buffer;
use crate::kernels::addition::Placed;
use crate::kernels::elementwise::filled;
use crate::kernels::gru::GruStep;

impl Tensor {
    /// Reads `[sequences, steps, inputs]` from a state of zero, and returns the last state, `[sequences, units]`.
    /// Each pair is the weights and the bias of a [`linear`](Self::linear) layer to `3 * units` gates. Where they have a
    /// leading axis of groups, each group reads its own equal run of the sequences, and all share the launches.
    pub(crate) fn gru(&self, from_input: [&Self; 2], from_state: [&Self; 2]) -> Result<Self> {
        let [sequences, steps, inputs] = self.dims("gru")?;
        let (groups, gates) = match from_state[1].shape[..] {
            [groups, gates] => (groups, gates),
            _ => (1, from_state[1].len()),
        };
        let fits = gates.is_multiple_of(3) && from_state[0].len() == groups * gates * (gates / 3);
        require(fits, "gru", "weights and a bias from the state to three gates", &from_state)?;
        let is_shared_out = groups > 0 && sequences.is_multiple_of(groups);
        require(is_shared_out, "gru", "as many sequences for each group of weights", &[self, from_state[0]])?;
        if steps == 0 {
            return Self::full(self.gpu(), 0.0, &[sequences, gates / 3]);
        }
        let layer = |x: &Self, [rows, width]: [usize; 2], [weights, bias]: [&Self; 2]| {
            x.reshape(&[groups, rows / groups, width])?.linear(weights, bias, Activation::Identity)
        };
        // The inputs of all steps are known at once, so they share one product.
        let from_inputs = layer(self, [sequences * steps, inputs], from_input)?.reshape(&[sequences, steps, gates])?;
        (1..steps).try_fold(from_inputs.first_gru_step(from_state, groups)?, |state, step| {
            let product = layer(&state, [sequences, gates / 3], from_state)?.reshape(&[sequences, gates])?;
            from_inputs.later_gru_step(step, &product, &state)
        })
    }

    /// The state after this one, `[sequences, units]`, from the linear images `i` of the input and `s` of the
    /// state, each `[sequences, 3 * units]` in PyTorch's gate order:
    ///
    /// `r = sigmoid(i_r + s_r)`, `z = sigmoid(i_z + s_z)`, `n = tanh(i_n + r s_n)`, `next = (1 - z) n + z state`.
    pub fn gru_step(&self, from_input: &Self, from_state: &Self) -> Result<Self> {
        let [sequences, units] = self.dims("gru_step")?;
        let fits = from_input.shape == [sequences, 3 * units] && from_state.shape == from_input.shape;
        require(fits, "gru_step", "two products three times as wide as the state", &[from_input, from_state, self])?;
        from_input.reshape(&[sequences, 1, 3 * units])?.later_gru_step(0, from_state, self)
    }

    /// The state's product is its bias here, as the state is zero. So the weights' gradient is zero too.
    fn first_gru_step(&self, [weights, bias]: [&Self; 2], groups: usize) -> Result<Self> {
        let kernel = GruStep { groups, ..self.gru_kernel(0, bias, None)? };
        let shape = [kernel.sequences, kernel.units];
        let weights_len = weights.len();
        // Any later step gives the weights a gradient, to which these zeros would add nothing.
        let is_only = kernel.steps == 1;
        let unused = weights.detach();
        let inputs = [self, if is_only { weights } else { &unused }, bias];
        Self::from_op_with_addends("gru_step", inputs, kernel.forward()?, &shape, move |d, wanted| {
            let [d_from_input, d_from_state, _] = kernel.backward(&d)?;
            Ok([
                Some(among_all_steps(&kernel, d_from_input)),
                when(wanted[1], || filled(d.gpu(), weights_len, 0.0).map(Addend::from))?,
                when(wanted[2], || Addend::sum(&d_from_state, [groups, kernel.sequences / groups, 3 * kernel.units]))?,
            ])
        })
    }

    fn later_gru_step(&self, step: usize, from_state: &Self, state: &Self) -> Result<Self> {
        let kernel = self.gru_kernel(step, from_state, Some(state))?;
        Self::from_op_with_addends(
            "gru_step",
            [self, from_state, state],
            kernel.forward()?,
            &state.shape,
            move |d, _| {
                let [d_from_input, d_from_state, d_state] = kernel.backward(&d)?;
                Ok([Some(among_all_steps(&kernel, d_from_input)), Some(d_from_state.into()), Some(d_state.into())])
            },
        )
    }

    /// `self` is the inputs' product for all steps, `[sequences, steps, 3 * units]`.
    fn gru_kernel(&self, step: usize, from_state: &Self, state: Option<&Self>) -> Result<GruStep> {
        let [sequences, steps, gates] = self.dims("gru_step")?;
        Ok(GruStep {
            from_inputs: self.buffer.clone(),
            from_state: from_state.buffer.clone(),
            state: state.map(|state| state.buffer.clone()),
            sequences,
            groups: 1,
            steps,
            step,
            units: gates / 3,
        })
    }
}

/// One step's gradient, in its place in the inputs' product.
fn among_all_steps(kernel: &GruStep, d_from_input: Buffer) -> Addend {
    let gates = 3 * kernel.units;
    Placed::padded(d_from_input, [kernel.sequences, kernel.steps * gates], kernel.step * gates, gates).into()
}
