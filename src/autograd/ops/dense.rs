//! The linear layers of frozen transformers. They have no backward pass.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::dense::{Dense, Int8Weights, Then};

impl Tensor {
    /// `x W' + bias` for `x` of `[rows, in]`, weights `[out, in]` and a bias `[out]`, and `then` what follows.
    pub(crate) fn dense(&self, weights: &Self, bias: &Self, then: Then<&Self>) -> Result<Self> {
        let dense = self.check_dense(weights.dims("dense")?, bias, then)?;
        Self::from_buffer(dense.forward(&self.buffer, &weights.buffer)?, &[dense.rows, dense.outputs])
    }

    /// Like [`Self::dense`], with both the weights and each row of `x` in 8 bits.
    pub(crate) fn dense_int8(&self, weights: &Int8Weights, bias: &Self, then: Then<&Self>) -> Result<Self> {
        let dense = self.check_dense([weights.outputs, weights.inputs], bias, then)?;
        Self::from_buffer(dense.forward_int8(&self.buffer, weights)?, &[dense.rows, dense.outputs])
    }

    fn check_dense<'a>(
        &self,
        [outputs, inputs]: [usize; 2],
        bias: &'a Self,
        then: Then<&'a Self>,
    ) -> Result<Dense<'a>> {
        let [rows, columns] = self.dims("dense")?;
        let fits = columns == inputs && bias.shape == [outputs] && !self.is_empty() && !bias.is_empty();
        require(fits, "dense", &format!("rows of {inputs} inputs and a bias for {outputs} outputs"), &[self, bias])?;
        require(!self.is_tracked(), "dense", "a tensor that needs no gradient", &[self])?;
        if let Some(addend) = then.addend() {
            require(addend.shape == [rows, outputs], "dense", "an addend of the result's shape", &[addend])?;
        }
        Ok(Dense { rows, inputs, outputs, bias: &bias.buffer, then: then.map(|addend| &addend.buffer) })
    }
}
