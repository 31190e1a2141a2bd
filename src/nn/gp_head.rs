//! A Gaussian process on a network's features: its hyperparameters, their prior, and its covariance function.

use serde::{Deserialize, Serialize};

use super::{Builder, Init, Param, Role, Weights};
use crate::Result;
use crate::autograd::{Correlation, Tensor, Transpose};

/// The covariance functions, with signal `s`, slope `q`, and `r = |a - b| / l` for lengths `l`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GpKernel {
    /// `s^2 exp(-r^2 / 2)` with one length: the deep kernel.
    Rbf,
    /// `s^2 Matern-5/2(r) + q^2 a.b / d`, with a length for each of the `d` features.
    Smooth,
    /// `s^2 exp(-r) + q^2 (a / l).(b / l)`, with a length for each feature, so a long one switches its feature off.
    Rough,
}

/// The prior on each log-length, for `d` features.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LengthPrior {
    /// Normal around `log sqrt(d)`, with this standard deviation: every feature matters a little.
    Normal(f32),
    /// Student's t with 3 degrees of freedom around `log 2 sqrt(d)`: most matter little, and a few may matter a lot.
    HeavyTailed,
}

pub(crate) const LOG_LENGTHS: &str = "gp.log_lengths";
/// The initial log-slope and log-noise of a GP on raw columns, and the centre of their priors.
const LOG_SMALL: f32 = -1.0;

/// Each member's GP. Hyperparameters are learned as logarithms.
pub struct GpHead {
    kernel: GpKernel,
    width: usize,
    log_signal: Param,
    log_lengths: Param,
    log_noise: Param,
    log_slope: Option<Param>,
}

impl GpHead {
    /// Declares the hyperparameters, for features of `width`.
    pub fn new(builder: &mut Builder, kernel: GpKernel, width: usize) -> Result<Self> {
        let root = (width as f32).sqrt();
        // Short initial lengths let the rough kernel find features that matter only at a fine scale.
        let (lengths, length, log_noise) = match kernel {
            GpKernel::Rbf => (1, 1.0, 0.0),
            GpKernel::Smooth => (width, root, LOG_SMALL),
            GpKernel::Rough => (width, 0.4 * root, LOG_SMALL),
        };
        let mut declare = |name, len, log| builder.declare(name, &[1, len], Role::Kernel, Init::Constant(log));
        Ok(Self {
            kernel,
            width,
            log_signal: declare("gp.log_signal", 1, 0.0)?,
            log_lengths: declare(LOG_LENGTHS, lengths, length.ln())?,
            log_noise: declare("gp.log_noise", 1, log_noise)?,
            log_slope: match kernel {
                GpKernel::Rbf => None,
                GpKernel::Smooth | GpKernel::Rough => Some(declare("gp.log_slope", 1, LOG_SMALL)?),
            },
        })
    }

    /// The prior covariances `[members, n, m]` between features `[members, n, width]` and `[members, m, width]`.
    pub fn covariance(&self, weights: &Weights, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let correlation = match self.kernel {
            GpKernel::Rbf => Correlation::Rbf,
            GpKernel::Smooth => Correlation::Matern52,
            GpKernel::Rough => Correlation::Matern12,
        };
        let inverse_lengths = weights[self.log_lengths].scale(-1.0)?.exp()?;
        let signal = squared(&weights[self.log_signal])?;
        let stationary = a.mul(&inverse_lengths)?.covariance(&b.mul(&inverse_lengths)?, &signal, correlation)?;
        match self.slopes(weights)? {
            Some(slopes) => stationary.add(&a.mul(&slopes)?.matmul(b, Transpose::Right)?),
            None => Ok(stationary),
        }
    }

    /// The features, each divided by its length scale.
    pub(crate) fn scaled(&self, weights: &Weights, features: &Tensor) -> Result<Tensor> {
        features.mul(&weights[self.log_lengths].scale(-1.0)?.exp()?)
    }

    /// The prior variance `[members, m]` at features `[members, m, width]`, without noise.
    pub fn variance(&self, weights: &Weights, features: &Tensor) -> Result<Tensor> {
        let [members, m, _] = features.dims("gp")?;
        let linear = match self.slopes(weights)? {
            Some(slopes) => features.square()?.mul(&slopes)?.sum_axis(2)?,
            None => Tensor::full(features.gpu(), 0.0, &[m])?,
        };
        squared(&weights[self.log_signal])?.reshape(&[members, 1])?.add(&linear)
    }

    /// Each member's noise variance, `[members, 1]`. In f32 no fixed floor keeps the covariance positive definite, so
    /// `jitter` times the signal's variance is added.
    pub fn noise(&self, weights: &Weights, jitter: f32) -> Result<Tensor> {
        let mut signal = squared(&weights[self.log_signal])?;
        if let Some(slopes) = self.slopes(weights)? {
            // The linear term's variance, on features of unit size.
            signal = signal.add(&slopes.mean_axis(2)?.scale(self.width as f32)?.reshape(signal.shape())?)?;
        }
        let noise = squared(&weights[self.log_noise])?.add(&signal.scale(jitter)?)?;
        noise.reshape(&[noise.len(), 1])
    }

    /// Each member's negative log prior, `[members]`. Signal, slope and noise have unit normal priors on their logs.
    pub fn penalty(&self, weights: &Weights, prior: LengthPrior) -> Result<Tensor> {
        let normal = |param: Param, centre: f32, std: f32| {
            weights[param].affine(1.0, -centre)?.square()?.scale(0.5 / (std * std))
        };
        let centre = 0.5 * (self.width as f32).ln();
        let lengths = match prior {
            LengthPrior::Normal(std) => normal(self.log_lengths, centre, std)?,
            LengthPrior::HeavyTailed => {
                normal(self.log_lengths, centre + 2f32.ln(), 1.0)?.affine(2.0 / 3.0, 1.0)?.log()?.scale(2.0)?
            }
        };
        let mut others = normal(self.log_signal, 0.0, 1.0)?;
        for param in [self.log_noise].into_iter().chain(self.log_slope) {
            others = others.add(&normal(param, LOG_SMALL, 1.0)?)?;
        }
        lengths.sum_axis(2)?.add(&others.sum_axis(2)?)?.reshape(&[others.len()])
    }

    /// The linear term's weight for each feature, if the kernel has such a term.
    fn slopes(&self, weights: &Weights) -> Result<Option<Tensor>> {
        let slopes = |log_slope: Param| match self.kernel {
            GpKernel::Rough => squared(&weights[log_slope].sub(&weights[self.log_lengths])?),
            GpKernel::Rbf | GpKernel::Smooth => squared(&weights[log_slope])?.scale(1.0 / self.width as f32),
        };
        self.log_slope.map(slopes).transpose()
    }
}

/// `x^2` from `log x`.
fn squared(log: &Tensor) -> Result<Tensor> {
    log.scale(2.0)?.exp()
}
