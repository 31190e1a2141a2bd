//! Element-wise functions of one tensor.

use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::addition::Placed;
use crate::kernels::elementwise::Unary;

impl Tensor {
    /// `scale * x + shift`.
    pub fn affine(&self, scale: f32, shift: f32) -> Result<Self> {
        let result = Unary::Affine { scale, shift }.forward(&self.buffer)?;
        Self::from_op_with_addends("affine", [self], result, &self.shape, move |d, _| {
            Ok([Some(Placed::scaled(d, scale).into())])
        })
    }

    /// `factor * x`.
    pub fn scale(&self, factor: f32) -> Result<Self> {
        self.affine(factor, 0.0)
    }

    /// `max(x, 0)`. Its derivative at 0 is 0.
    pub fn relu(&self) -> Result<Self> {
        self.unary("relu", Unary::Relu)
    }

    /// `y = 1 / (1 + exp(-x))`, with derivative `y (1 - y)`.
    pub fn sigmoid(&self) -> Result<Self> {
        self.unary("sigmoid", Unary::Sigmoid)
    }

    /// `y = tanh(x)`, with derivative `1 - y^2`.
    pub fn tanh(&self) -> Result<Self> {
        self.unary("tanh", Unary::Tanh)
    }

    /// `exp(x)`.
    pub fn exp(&self) -> Result<Self> {
        self.exp_scaled(1.0)
    }

    /// `y = exp(scale * x)`, with derivative `scale * y`.
    pub(crate) fn exp_scaled(&self, scale: f32) -> Result<Self> {
        self.unary("exp", Unary::Exp { scale })
    }

    /// The natural logarithm.
    pub fn log(&self) -> Result<Self> {
        self.unary("log", Unary::Log)
    }

    /// `x^2`.
    pub fn square(&self) -> Result<Self> {
        self.unary("square", Unary::Square)
    }

    /// `log(1 + exp(x))`, with derivative `sigmoid(x)`.
    pub(crate) fn softplus(&self) -> Result<Self> {
        self.unary("softplus", Unary::Softplus)
    }

    /// The exact GELU, `x Φ(x)` with `Φ` the normal distribution function. Its derivative is `Φ(x) + x Φ'(x)`.
    pub(crate) fn gelu(&self) -> Result<Self> {
        self.unary("gelu", Unary::Gelu)
    }

    fn unary(&self, op: &'static str, kernel: Unary) -> Result<Self> {
        let result = kernel.forward(&self.buffer)?;
        let saved = if kernel.saves_input() { self.buffer.clone() } else { result.clone() };
        Self::from_op(op, [self], result, &self.shape, move |d, _| Ok([Some(kernel.backward(&saved, &d)?)]))
    }
}
