//! A GRU, and its fused step.

use super::linear::Activation;
use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::gru::GruStep;

impl Tensor {
    /// Reads `[sequences, steps, inputs]` from a state of zero, and returns the last state, `[sequences, units]`.
    /// Each pair is the weights and the bias of a [`linear`](Self::linear) layer to `3 * units` gates.
    pub(crate) fn gru(&self, from_input: [&Self; 2], from_state: [&Self; 2]) -> Result<Self> {
        let [sequences, steps, inputs] = self.dims("gru")?;
        let gates = [sequences, from_state[1].len()];
        let layer = |x: &Self, [weights, bias]: [&Self; 2]| x.linear(weights, bias, Activation::Identity);
        // The inputs of all steps are known at once, so they share one product.
        let from_inputs = layer(&self.reshape(&[sequences * steps, inputs])?, from_input)?;
        let from_inputs = from_inputs.reshape(&[sequences, steps, gates[1]])?;
        (0..steps).try_fold(Self::full(self.gpu(), 0.0, &[sequences, gates[1] / 3])?, |state, step| {
            let own = from_inputs.narrow(1, step..step + 1)?.reshape(&gates)?;
            state.gru_step(&own, &layer(&state, from_state)?.reshape(&gates)?)
        })
    }

    /// The state after this one, `[sequences, units]`, from the linear images `i` of the input and `s` of the
    /// state, each `[sequences, 3 * units]` in PyTorch's gate order:
    ///
    /// `r = sigmoid(i_r + s_r)`, `z = sigmoid(i_z + s_z)`, `n = tanh(i_n + r s_n)`, `next = (1 - z) n + z state`.
    pub fn gru_step(&self, from_input: &Self, from_state: &Self) -> Result<Self> {
        let ([sequences, units], inputs) = (self.dims("gru_step")?, [from_input, from_state, self]);
        let fits = from_input.shape == [sequences, 3 * units] && from_state.shape == from_input.shape;
        require(fits, "gru_step", "two products three times as wide as the state", &inputs)?;
        let [from_input, from_state, state] = inputs.map(|tensor| tensor.buffer.clone());
        let step = GruStep { from_input, from_state, state, units };
        Self::from_op("gru_step", inputs, step.forward()?, &self.shape, move |d, _| Ok(step.backward(&d)?.map(Some)))
    }
}
