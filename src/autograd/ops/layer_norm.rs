//! Layer norm.

use super::linear::Activation;
use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::norm::LayerNorm;

impl Tensor {
    /// Gives each item along the first axis mean 0 and variance 1 (epsilon 1e-5), then applies a gain and a bias
    /// for each index of the last axis, then `activation`. On images this is group norm with one group.
    pub fn layer_norm(&self, gain: &Self, bias: &Self, activation: Activation) -> Result<Self> {
        let [_, rows, len] = self.around("layer_norm", 0)?;
        let fits = self.shape.len() > 1 && len > 0 && gain.shape == self.shape[self.shape.len() - 1..];
        let expected = "two axes or more, and a gain and a bias as long as the last";
        require(fits && bias.shape == gain.shape, "layer_norm", expected, &[self, gain, bias])?;
        let relu = activation == Activation::Relu;
        let norm = LayerNorm::forward(&self.buffer, [rows, len], &gain.buffer, &bias.buffer, relu)?;
        Self::from_op("layer_norm", [self, gain, bias], norm.y.clone(), &self.shape, move |d, wanted| {
            let [d_gain, d_bias] =
                if wanted[1] || wanted[2] { norm.parameter_gradients(&d)?.map(Some) } else { [None, None] };
            Ok([when(wanted[0], || norm.input_gradient(&d))?, d_gain, d_bias])
        })
    }
}
