//! Layer norm.

use super::linear::Activation;
use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::norm::LayerNorm;

impl Tensor {
    /// Gives each item along the first axis mean 0 and variance 1, with `epsilon` added to the variance. Then it applies a
    /// gain and a bias for each index of the last axis, and `activation`. On images this is group norm with one group.
    pub fn layer_norm(&self, gain: &Self, bias: &Self, epsilon: f32, activation: Activation) -> Result<Self> {
        let [_, rows, len] = self.around("layer_norm", 0)?;
        let fits = self.shape.len() > 1 && len > 0 && gain.shape == self.shape[self.shape.len() - 1..];
        let expected = "two axes or more, and a gain and a bias as long as the last";
        require(fits && bias.shape == gain.shape, "layer_norm", expected, &[self, gain, bias])?;
        let relu = activation.is_relu();
        let (norm, y) = LayerNorm::forward([&self.buffer, &gain.buffer, &bias.buffer], [rows, len], epsilon, relu)?;
        Self::from_op_with_addends("layer_norm", [self, gain, bias], y, &self.shape, move |d, _| {
            let (d_x, [d_gain, d_bias]) = norm.backward(&d)?;
            Ok([Some(d_x.into()), Some(d_gain.into()), Some(d_bias.into())])
        })
    }
}
