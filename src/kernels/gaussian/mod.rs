//! Reparameterised draws from diagonal Gaussians.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// Means and log-variances `[rows, 2, units]`, and standard normal noise `[rows, units]`.
pub(crate) struct GaussianDraw {
    pub gaussians: Buffer,
    pub noise: Buffer,
    pub units: usize,
}

impl GaussianDraw {
    pub fn forward(&self) -> Result<Buffer> {
        let draws = self.noise.gpu().alloc(self.noise.len())?;
        on_backend!(draws.gpu(), forward(self, &draws))?;
        Ok(draws)
    }

    /// The gradient of the means and log-variances.
    pub fn backward(&self, d_draws: &Buffer) -> Result<Buffer> {
        let d_gaussians = self.noise.gpu().alloc(self.gaussians.len())?;
        on_backend!(d_gaussians.gpu(), backward(self, d_draws, &d_gaussians))?;
        Ok(d_gaussians)
    }
}
