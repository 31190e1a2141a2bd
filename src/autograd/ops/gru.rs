//! One step of a GRU.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::gru::GruStep;

impl Tensor {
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
