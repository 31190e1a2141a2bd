//! A Gaussian process on a network's features: its hyperparameters and its covariance function.

use serde::{Deserialize, Serialize};

use super::{Builder, Init, Param, Role, Weights};
use crate::Result;
use crate::autograd::{Correlation, Tensor};

/// The covariance functions, with signal `s` and length `l`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GpKernel {
    /// `s^2 exp(-|a - b|^2 / 2 l^2)`, the deep kernel.
    Rbf,
}

/// Each member's GP. Hyperparameters are learned as logarithms.
pub struct GpHead {
    log_signal: Param,
    log_length: Param,
    log_noise: Param,
}

impl GpHead {
    /// Declares the hyperparameters.
    pub fn new(builder: &mut Builder, kernel: GpKernel, _width: usize) -> Result<Self> {
        let GpKernel::Rbf = kernel;
        let mut declare = |name| builder.declare(name, &[1, 1], Role::Kernel, Init::Constant(0.0));
        Ok(Self {
            log_signal: declare("gp.log_signal")?,
            log_length: declare("gp.log_length")?,
            log_noise: declare("gp.log_noise")?,
        })
    }

    /// The prior covariances `[members, n, m]` between features `[members, n, width]` and `[members, m, width]`.
    pub fn covariance(&self, weights: &Weights, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let inverse_length = weights[self.log_length].scale(-1.0)?.exp()?;
        a.mul(&inverse_length)?.covariance(
            &b.mul(&inverse_length)?,
            &squared(&weights[self.log_signal])?,
            Correlation::Rbf,
        )
    }

    /// The prior variance `[members, m]` at features `[members, m, width]`, without noise.
    pub fn variance(&self, weights: &Weights, features: &Tensor) -> Result<Tensor> {
        let [members, m, _] = features.dims("gp")?;
        squared(&weights[self.log_signal])?.reshape(&[members, 1])?.add(&Tensor::full(features.gpu(), 0.0, &[m])?)
    }

    /// Each member's noise variance, `[members, 1]`. In f32 no fixed floor keeps the covariance positive definite,
    /// so `jitter` is a share of the signal's variance.
    pub fn noise(&self, weights: &Weights, jitter: f32) -> Result<Tensor> {
        let noise = squared(&weights[self.log_noise])?.add(&squared(&weights[self.log_signal])?.scale(jitter)?)?;
        noise.reshape(&[noise.len(), 1])
    }
}

/// `x^2` from `log x`.
fn squared(log: &Tensor) -> Result<Tensor> {
    log.scale(2.0)?.exp()
}
