//! A linear layer in one kernel: product, bias and activation.

use super::matmul::{Product, Transpose};
use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::gpu::Buffer;
use crate::kernels::elementwise::Unary;
use crate::kernels::gemm::{Dims, Epilogue};

/// What is applied to a layer's result, inside the same kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(x, 0)`.
    Relu,
}

impl Activation {
    /// The kernels take one flag, so a new activation needs more than another arm here.
    pub(super) fn is_relu(self) -> bool {
        match self {
            Self::Identity => false,
            Self::Relu => true,
        }
    }

    pub(super) fn after_bias(self, bias: &Tensor) -> Epilogue<'_> {
        Epilogue { bias: Some(&bias.buffer), relu: self.is_relu(), ..Epilogue::NONE }
    }

    /// A function from the result's gradient to the gradient before the activation.
    pub(super) fn backward(self, result: &Buffer) -> impl FnOnce(Buffer) -> Result<Buffer> + use<> {
        let saved = self.is_relu().then(|| result.clone());
        move |d| match saved {
            Some(result) => Unary::Relu.backward(&result, &d),
            None => Ok(d),
        }
    }
}

impl Tensor {
    /// `activation(x W' + bias)` for `x` of `[rows, in]`, weights `[out, in]` and a bias `[out]`.
    /// For a batch of members, weights and bias have a leading axis, and `x` may have one.
    pub fn linear(&self, weights: &Self, bias: &Self, activation: Activation) -> Result<Self> {
        let product = Product::new("linear", self, weights, Transpose::Right)?;
        let fits = bias.shape == weights.shape[..weights.shape.len() - 1];
        require(fits, "linear", "a bias for each row of the weights", &[weights, bias])?;
        let Dims { batches, m, n, .. } = product.dims;
        let bias_sum = if bias.len() == n { [1, batches * m, n] } else { [batches, m, n] };
        let result = product.forward(activation.after_bias(bias))?;
        let shape = product.shape.clone();
        let undo_activation = activation.backward(&result);
        Self::from_op_with_addends("linear", [self, weights, bias], result, &shape, move |d, wanted| {
            let d = undo_activation(d)?;
            let [d_x, d_weights] = product.backward(&d, [wanted[0], wanted[1]])?;
            let d_bias = when(wanted[2], || Addend::sum(&d, bias_sum))?;
            Ok([d_x.map(Addend::from), d_weights.map(Addend::from), d_bias])
        })
    }
}
