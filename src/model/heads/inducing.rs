//! A Gaussian process on more labels than an exact one can take, through *inducing points* (Titsias, 2009).
//!
//! Let `L L'` be the covariance of the inducing points, and `V = L^-1 K`, where `K` holds their covariances with the
//! labeled examples. Then the posterior needs only `V V'` and `V y`. Both are sums over the labels, so the time is
//! linear in the number of labels, and the memory does not depend on it.

use super::head::download;
use super::whitening::Whitening;
use crate::autograd::{Factor, Tensor, Transpose};
use crate::gpu::Gpu;
use crate::model::outputs::ExportedOutputs;
use crate::nn::{Array, Arrays, ExportedPrior, GpHead, Weights};
use crate::objectives::Jitter;
use crate::{Error, Result};

const POINTS: &str = "gp.inducing_points";
const SCATTER: &str = "gp.scatter";
const MOMENTS: &str = "gp.moments";
const SHIFT: &str = "gp.shift";

/// The posterior of a single GP.
pub(super) struct Inducing {
    /// `[1, points, width]`.
    pub points: Tensor,
    /// What was added to the diagonal of their covariance, to factor it.
    shift: f32,
    prior: Factor,
    /// `V V'` and `V y`.
    scatter: Tensor,
    moments: Tensor,
    noise: f32,
    /// The factor `B` of `V V' + noise I`, and `B^-1 V y`.
    posterior: Factor,
    whitened: Tensor,
}

impl Inducing {
    /// Each of the `chunks` holds the features `[1, labels, width]` of some labels, and their targets `[labels,
    /// outputs]`.
    pub fn fit(
        (head, weights): (&GpHead, &Weights),
        points: Tensor,
        chunks: impl Iterator<Item = Result<[Tensor; 2]>>,
    ) -> Result<Self> {
        let covariance = between(head, weights, &points, &points)?;
        let variance = head.variance(weights, &points)?.mean()?.to_vec()?[0];
        let (shift, prior) = with_least_jitter(&covariance, |jitter| Ok(jitter * variance))?;
        // The sums are kept in float64, as they run over very many labels.
        let mut sums = [Vec::new(), Vec::new()];
        for chunk in chunks {
            let [features, targets] = chunk?;
            let v = prior.solve(&between(head, weights, &points, &features)?)?;
            let parts = [v.matmul(&v, Transpose::Right)?, v.matmul(&targets, Transpose::Neither)?];
            for (sum, part) in sums.iter_mut().zip(parts) {
                sum.resize(part.len(), 0.0);
                sum.iter_mut().zip(part.to_vec()?).for_each(|(sum, value)| *sum += f64::from(value));
            }
        }
        let count = points.shape()[1];
        let [scatter, moments] = sums.map(|sum| {
            Tensor::new(points.gpu(), &Vec::from_iter(sum.iter().map(|&it| it as f32)), &[count, sum.len() / count])
        });
        Self::new((head, weights), points, (shift, prior), [scatter?, moments?])
    }

    /// `None` if the arrays are not those of inducing points.
    pub fn stored((head, weights): (&GpHead, &Weights), gpu: &Gpu, arrays: &Arrays) -> Result<Option<Self>> {
        let [Some(points), Some(scatter), Some(moments), Some(Array { values: shift, .. })] =
            [POINTS, SCATTER, MOMENTS, SHIFT].map(|name| arrays.get(name))
        else {
            return Ok(None);
        };
        let points = points.upload(gpu)?;
        let shift = shift.first().copied().unwrap_or_default();
        let prior =
            Factor::new(&between(head, weights, &points, &points)?, shift)?.ok_or(Error::NotPositiveDefinite)?;
        Self::new((head, weights), points, (shift, prior), [scatter.upload(gpu)?, moments.upload(gpu)?]).map(Some)
    }

    fn new(
        (head, weights): (&GpHead, &Weights),
        points: Tensor,
        (shift, prior): (f32, Factor),
        [scatter, moments]: [Tensor; 2],
    ) -> Result<Self> {
        let (noise, posterior) = with_least_jitter(&scatter, |jitter| Ok(head.noise(weights, jitter)?.to_vec()?[0]))?;
        Ok(Self { points, shift, prior, scatter, whitened: posterior.solve(&moments)?, moments, noise, posterior })
    }

    pub fn arrays(&self) -> Result<Arrays> {
        let mut arrays = download([(POINTS, &self.points), (SCATTER, &self.scatter), (MOMENTS, &self.moments)])?;
        arrays.insert(SHIFT.into(), Array { shape: vec![1], values: vec![self.shift] });
        Ok(arrays)
    }

    /// The means `[examples, outputs]` and the variances, noise included, at features `[1, examples, width]`.
    pub fn predict(&self, (head, weights): (&GpHead, &Weights), features: &Tensor) -> Result<[Tensor; 2]> {
        let [covariance, variance] = head.prior_beside(weights, &self.points, features)?;
        let v = self.prior.solve(&covariance.reshape(&covariance.shape()[1..])?)?;
        let u = self.posterior.solve(&v)?;
        let unexplained = variance.sub(&v.square()?.sum_axis(0)?)?.relu()?;
        let variance = unexplained.add(&u.square()?.sum_axis(0)?.affine(self.noise, self.noise)?)?;
        Ok([u.matmul(&self.whitened, Transpose::Left)?, variance])
    }

    /// [`Self::predict`] in an ONNX graph, for rows with this `prior` beside the inducing points.
    pub fn export<'g>(&self, prior: ExportedPrior<'g>) -> Result<ExportedOutputs<'g>> {
        let posterior = Whitening::new(&self.posterior)?;
        let v = Whitening::new(&self.prior)?.apply(prior.covariances);
        let u = posterior.apply(v);
        let unexplained = (prior.variances - v.square().sum(1)).max(0.0);
        let variances = unexplained + (u.square().sum(1) + 1.0) * f64::from(self.noise);
        Ok(ExportedOutputs { values: posterior.means(u, &self.moments)?, variances })
    }
}

/// The covariances of a single GP, as a matrix.
fn between(head: &GpHead, weights: &Weights, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let covariance = head.covariance(weights, a, b)?;
    covariance.reshape(&covariance.shape()[1..])
}

/// Factors a matrix with the least jitter that works. `shift` turns a jitter into the amount that is added to the
/// diagonal, and that amount is returned with the factor.
fn with_least_jitter(matrix: &Tensor, shift: impl Fn(f32) -> Result<f32>) -> Result<(f32, Factor)> {
    let mut jitter = Jitter::default();
    loop {
        let shift = shift(jitter.0)?;
        match Factor::new(matrix, shift)? {
            Some(factor) => return Ok((shift, factor)),
            None => jitter.raise()?,
        }
    }
}
