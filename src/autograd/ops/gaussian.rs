//! Reparameterised draws from diagonal Gaussians.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::gaussian::GaussianDraw;

impl Tensor {
    /// `mean + exp(log_variance / 2) * noise`, where each row of `self` holds its means and then as many log-variances,
    /// and `noise` is `[rows, units]`. No gradient flows to the noise.
    pub(crate) fn gaussian_draw(&self, noise: &Self) -> Result<Self> {
        let op = "gaussian_draw";
        let shape @ [rows, units] = noise.dims(op)?;
        require(self.shape == [rows, 2 * units], op, "rows twice as wide as the noise", &[self, noise])?;
        let draw = GaussianDraw { gaussians: self.buffer.clone(), noise: noise.buffer.clone(), units };
        Self::from_op(op, [self], draw.forward()?, &shape, move |d, _| Ok([Some(draw.backward(&d)?)]))
    }
}
