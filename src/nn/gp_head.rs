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
    /// The same with Matern-3/2 in place of `exp(-r)`.
    Sparse,
    /// `s^2 exp(-r)`, plus a curve of each feature on its own, with a size `q` for each. A curve is a sum of soft
    /// steps.
    Additive,
    /// `s^2 Matern-5/2(r) + (5 q)^2`. Far from the labels it returns to a level that it has learned, not to their mean.
    Offset,
}

impl GpKernel {
    /// How many values its linear term reads of each feature.
    pub(crate) fn basis_len(self) -> usize {
        match self {
            Self::Rbf | Self::Smooth | Self::Rough | Self::Sparse | Self::Offset => 1,
            Self::Additive => STEPS.len(),
        }
    }
}

/// The additive kernel's basis: `size * tanh(slope * (x - centre))` for each of these. The first is nearly a line.
pub(super) const STEPS: [[f32; 3]; 8] = [
    [5.0, 0.1, 0.0],
    [0.4, 1.5, -2.0],
    [0.4, 1.5, -1.33],
    [0.4, 1.5, -0.67],
    [0.4, 1.5, 0.0],
    [0.4, 1.5, 0.67],
    [0.4, 1.5, 1.33],
    [0.4, 1.5, 2.0],
];

/// The offset kernel's basis. It makes the prior of the level about twice as wide as the targets are spread.
pub(super) const OFFSET: f32 = 5.0;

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
    pub(super) kernel: GpKernel,
    pub(super) width: usize,
    log_signal: Param,
    log_lengths: Param,
    log_noise: Param,
    log_slope: Option<Param>,
}

/// The prior of a batch of labeled and unlabeled examples.
pub(crate) struct JointPrior {
    /// `[members, labeled, examples]`, without noise.
    pub covariance: Tensor,
    /// `[members, 1]`.
    pub noise: Tensor,
    /// The mean variance of the unlabeled examples, `[members]`, if there are any.
    pub unlabeled_variance: Option<Tensor>,
}

/// What the two terms of the covariance are multiplied by.
struct Amplitudes {
    /// The stationary term's variance.
    signal: Tensor,
    /// The linear term's weight for each feature, if the kernel has such a term.
    slopes: Option<Tensor>,
}

impl GpHead {
    /// Declares the hyperparameters, for features of `width`.
    pub fn new(builder: &mut Builder, kernel: GpKernel, width: usize) -> Result<Self> {
        let root = (width as f32).sqrt();
        // Short initial lengths let a kernel find features that matter only at a fine scale.
        let (lengths, length, log_noise) = match kernel {
            GpKernel::Rbf => (1, 1.0, 0.0),
            GpKernel::Smooth | GpKernel::Sparse | GpKernel::Additive => (width, root, LOG_SMALL),
            GpKernel::Rough | GpKernel::Offset => (width, 0.4 * root, LOG_SMALL),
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
                GpKernel::Smooth | GpKernel::Rough | GpKernel::Sparse | GpKernel::Offset => {
                    Some(declare("gp.log_slope", 1, LOG_SMALL)?)
                }
                GpKernel::Additive => Some(declare("gp.log_slope", width, -root.ln())?),
            },
        })
    }

    /// The prior covariances `[members, n, m]` between features `[members, n, width]` and `[members, m, width]`.
    pub fn covariance(&self, weights: &Weights, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let inverse_lengths = self.inverse_lengths(weights)?;
        let Amplitudes { signal, slopes } = self.amplitudes(weights)?;
        let stationary = a.mul(&inverse_lengths)?.covariance(&b.mul(&inverse_lengths)?, &signal, self.correlation())?;
        match slopes {
            Some(slopes) => stationary.add(&linear_covariance(&slopes, &self.basis(a)?, &self.basis(b)?)?),
            None => Ok(stationary),
        }
    }

    /// The [`covariance`](Self::covariance) between `points` and `features`, and the prior variance `[members, m]` at the
    /// `features`, without noise.
    pub(crate) fn prior_beside(&self, weights: &Weights, points: &Tensor, features: &Tensor) -> Result<[Tensor; 2]> {
        let [members, m, _] = features.dims("gp")?;
        let Amplitudes { signal, slopes } = self.amplitudes(weights)?;
        let stationary =
            self.scaled(weights, points)?.covariance(&self.scaled(weights, features)?, &signal, self.correlation())?;
        let signal = signal.reshape(&[members, 1])?;
        let Some(slopes) = &slopes else {
            return Ok([stationary, signal.add(&Tensor::full(features.gpu(), 0.0, &[m])?)?]);
        };
        let basis = &self.basis(features)?;
        let linear = linear_covariance(slopes, &self.basis(points)?, basis)?;
        Ok([stationary.add(&linear)?, signal.add(&linear_variance(slopes, basis)?)?])
    }

    /// The features, each divided by its length scale.
    pub(crate) fn scaled(&self, weights: &Weights, features: &Tensor) -> Result<Tensor> {
        features.mul(&self.inverse_lengths(weights)?)
    }

    /// The prior variance `[members, m]` at features `[members, m, width]`, without noise.
    pub fn variance(&self, weights: &Weights, features: &Tensor) -> Result<Tensor> {
        let [members, m, _] = features.dims("gp")?;
        let Amplitudes { signal, slopes } = self.amplitudes(weights)?;
        let linear = match slopes {
            Some(slopes) => linear_variance(&slopes, &self.basis(features)?)?,
            None => Tensor::full(features.gpu(), 0.0, &[m])?,
        };
        signal.reshape(&[members, 1])?.add(&linear)
    }

    /// Each member's noise variance, `[members, 1]`. In f32 no fixed floor keeps the covariance positive definite, so
    /// `jitter` times the signal's variance is added.
    pub fn noise(&self, weights: &Weights, jitter: f32) -> Result<Tensor> {
        self.noise_beside(weights, &self.amplitudes(weights)?, jitter)
    }

    /// All that the loss needs of the prior, with each transform of a hyperparameter computed once. The first `labeled`
    /// of the `features`, `[members, examples, width]`, are of labeled examples.
    pub(crate) fn joint_prior(
        &self,
        weights: &Weights,
        features: &Tensor,
        labeled: usize,
        jitter: f32,
    ) -> Result<JointPrior> {
        let [members, examples, _] = features.dims("gp")?;
        let amplitudes = self.amplitudes(weights)?;
        let scaled = self.scaled(weights, features)?;
        let signal = amplitudes.signal.reshape(&[members])?;
        let mut covariance = scaled.narrow(1, 0..labeled)?.covariance(&scaled, &signal, self.correlation())?;
        let mut unlabeled_variance = (labeled < examples).then_some(signal);
        if let Some(slopes) = &amplitudes.slopes {
            let features = &self.basis(features)?;
            covariance = covariance.add(&linear_covariance(slopes, &features.narrow(1, 0..labeled)?, features)?)?;
            if let Some(variance) = &mut unlabeled_variance {
                let linear = linear_variance(slopes, &features.narrow(1, labeled..examples)?)?;
                *variance = variance.add(&linear.mean_axis(1)?)?;
            }
        }
        Ok(JointPrior { covariance, noise: self.noise_beside(weights, &amplitudes, jitter)?, unlabeled_variance })
    }

    fn noise_beside(&self, weights: &Weights, amplitudes: &Amplitudes, jitter: f32) -> Result<Tensor> {
        let mut signal = amplitudes.signal.clone();
        if let Some(slopes) = &amplitudes.slopes {
            // The linear term's variance, on features of unit size.
            signal = signal.add_scaled(&slopes.mean_axis(2)?.reshape(signal.shape())?, self.width as f32)?;
        }
        let noise = squared(&weights[self.log_noise])?.add_scaled(&signal, jitter)?;
        noise.reshape(&[noise.len(), 1])
    }

    /// Each member's negative log prior, `[members]`. Signal, slope and noise have unit normal priors on their logs,
    /// but the sizes of additive curves have a heavy-tailed prior, as most features have no curve.
    pub fn penalty(&self, weights: &Weights, prior: LengthPrior) -> Result<Tensor> {
        let normal = |param: Param, centre: f32, std: f32| {
            weights[param].affine(1.0, -centre)?.square()?.scale(0.5 / (std * std))
        };
        let student = |param: Param, centre: f32| normal(param, centre, 1.0)?.affine(2.0 / 3.0, 1.0)?.log()?.scale(2.0);
        let centre = 0.5 * (self.width as f32).ln();
        let mut lengths = match prior {
            LengthPrior::Normal(std) => normal(self.log_lengths, centre, std)?,
            LengthPrior::HeavyTailed => student(self.log_lengths, centre + 2f32.ln())?,
        };
        let mut log_slope = self.log_slope;
        if let Some(log_sizes) = log_slope.take_if(|_| self.kernel == GpKernel::Additive) {
            lengths = lengths.add(&student(log_sizes, -centre - 2f32.ln())?)?;
        }
        let mut others = normal(self.log_signal, 0.0, 1.0)?;
        for param in [self.log_noise].into_iter().chain(log_slope) {
            others = others.add(&normal(param, LOG_SMALL, 1.0)?)?;
        }
        lengths.sum_axis(2)?.add(&others.sum_axis(2)?)?.reshape(&[others.len()])
    }

    pub(super) fn correlation(&self) -> Correlation {
        match self.kernel {
            GpKernel::Rbf => Correlation::Rbf,
            GpKernel::Smooth | GpKernel::Offset => Correlation::Matern52,
            GpKernel::Rough | GpKernel::Additive => Correlation::Matern12,
            GpKernel::Sparse => Correlation::Matern32,
        }
    }

    /// What the linear term reads: the features, each one's soft steps, or a constant.
    fn basis(&self, features: &Tensor) -> Result<Tensor> {
        match self.kernel {
            GpKernel::Rbf | GpKernel::Smooth | GpKernel::Rough | GpKernel::Sparse => return Ok(features.clone()),
            GpKernel::Offset => return features.affine(0.0, OFFSET),
            GpKernel::Additive => {}
        }
        let [members, examples, width] = features.dims("gp")?;
        let [size, slope, centre] =
            [0, 1, 2].map(|i| Tensor::new(features.gpu(), &STEPS.map(|it| it[i]), &[STEPS.len()]));
        let steps = features.reshape(&[members, examples, width, 1])?.sub(&centre?)?.mul(&slope?)?.tanh()?;
        steps.mul(&size?)?.reshape(&[members, examples, width * STEPS.len()])
    }

    fn inverse_lengths(&self, weights: &Weights) -> Result<Tensor> {
        weights[self.log_lengths].exp_scaled(-1.0)
    }

    fn amplitudes(&self, weights: &Weights) -> Result<Amplitudes> {
        let slopes = |log_slope: Param| match self.kernel {
            GpKernel::Rough | GpKernel::Sparse => squared(&weights[log_slope].sub(&weights[self.log_lengths])?),
            GpKernel::Additive => {
                let sizes = squared(&weights[log_slope])?;
                let members = sizes.shape()[0];
                let ones = Tensor::full(sizes.gpu(), 1.0, &[STEPS.len()])?;
                sizes.reshape(&[members, self.width, 1])?.mul(&ones)?.reshape(&[members, 1, self.width * STEPS.len()])
            }
            GpKernel::Rbf | GpKernel::Smooth | GpKernel::Offset => {
                squared(&weights[log_slope])?.scale(1.0 / self.width as f32)
            }
        };
        Ok(Amplitudes { signal: squared(&weights[self.log_signal])?, slopes: self.log_slope.map(slopes).transpose()? })
    }
}

fn linear_covariance(slopes: &Tensor, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.mul(slopes)?.matmul(b, Transpose::Right)
}

fn linear_variance(slopes: &Tensor, features: &Tensor) -> Result<Tensor> {
    features.square()?.mul(slopes)?.sum_axis(2)
}

/// `x^2` from `log x`.
fn squared(log: &Tensor) -> Result<Tensor> {
    log.exp_scaled(2.0)
}
