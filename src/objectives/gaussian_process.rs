//! `gp`, `nn-gp`, `dkl` and `ssdkl` (Jean et al.): a Gaussian process on the network's features.
//!
//! `loss = -log p(y) / n + alpha * (mean posterior variance of the unlabeled examples)`. `dkl` has `alpha = 0`,
//! `nn-gp` also freezes the network, and `gp` has no network but a prior on its hyperparameters.

use super::{Objective, Step, Targets};
use crate::autograd::{Faults, GpData, Tensor};
use crate::data::BatchSize;
use crate::nn::{Array, Arrays, GpHead, LengthPrior, Parameters, Weights};
use crate::{Error, Result};

/// The fraction of the signal's variance that is added to the noise, so that the covariance can be factored in f32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jitter(pub f32);

impl Default for Jitter {
    fn default() -> Self {
        Self(1e-4)
    }
}

impl Jitter {
    const LARGEST: f32 = 0.1;

    /// Raises the jitter tenfold and warns, or fails if that would pass the limit.
    pub(crate) fn raise(&mut self) -> Result<()> {
        let raised = (10.0 * self.0).max(Self::default().0);
        if raised > 1.01 * Self::LARGEST {
            return Err(Error::NotPositiveDefinite);
        }
        log::warn!("a Cholesky factorisation failed; the jitter is now {raised:.0e} of the signal's variance");
        self.0 = raised;
        Ok(())
    }
}

/// The GP objective, for any number of members.
pub struct GaussianProcess {
    /// The hyperparameters.
    pub head: GpHead,
    /// Their prior, if they have one.
    pub prior: Option<LengthPrior>,
    /// The standardised targets.
    pub targets: Targets<f32>,
    /// Each member's weight on the variance of the unlabeled examples.
    pub alphas: Vec<f32>,
    /// The examples of one step.
    pub batch: BatchSize,
    /// Grows when a factorisation fails.
    pub jitter: Jitter,
}

impl GaussianProcess {
    /// The loss without the prior. `labeled` holds the features of the labeled examples at `places`, and `unlabeled`
    /// those of some unlabeled ones; both are `[members, examples, width]`.
    pub fn loss_of(
        &self,
        weights: &Weights,
        labeled: &Tensor,
        places: &[usize],
        unlabeled: &Tensor,
        faults: &Faults,
    ) -> Result<Tensor> {
        let (gpu, head) = (labeled.gpu(), &self.head);
        let [targets, mask] = &self.targets.tensors(gpu, places)?;
        let (covariance, noise) = (&head.covariance(weights, labeled, labeled)?, &head.noise(weights, self.jitter.0)?);
        let data = GpData { covariance, noise, targets, mask };
        if unlabeled.is_empty() {
            let none = Tensor::full(gpu, 0.0, &[self.alphas.len(), places.len(), 0])?;
            return data.loss_terms(&none, faults)?.nll.sum();
        }
        let terms = data.loss_terms(&head.covariance(weights, labeled, unlabeled)?, faults)?;
        let variance = head.variance(weights, unlabeled)?.mean_axis(1)?.sub(&terms.explained_variance)?;
        terms.nll.add(&variance.mul(&Tensor::new(gpu, &self.alphas, &[self.alphas.len()])?)?)?.sum()
    }
}

impl Objective for GaussianProcess {
    fn batch_size(&self) -> BatchSize {
        self.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let (features, places) = (step.features()?, &step.batch.labeled);
        let labeled = features.narrow(1, 0..places.len())?;
        let unlabeled = features.narrow(1, places.len()..step.batch.examples.len())?;
        let loss = self.loss_of(step.weights, &labeled, places, &unlabeled, step.faults)?;
        let Some(prior) = self.prior else { return Ok(loss) };
        // The likelihood is a mean over the labels, so the prior is divided by their number too.
        let shares: Vec<_> = self.targets.used_counts(places).into_iter().map(|count| 1.0 / count as f32).collect();
        let shares = Tensor::new(loss.gpu(), &shares, &[shares.len()])?;
        loss.add(&self.head.penalty(step.weights, prior)?.mul(&shares)?.sum()?)
    }

    fn stabilise(&mut self) -> Result<()> {
        self.jitter.raise()
    }

    fn state(&self) -> Result<Arrays> {
        Ok([("jitter".into(), Array { shape: vec![1], values: vec![self.jitter.0] })].into())
    }

    fn restore(&mut self, state: &Arrays, _: &Parameters) -> Result<()> {
        self.jitter = state.get("jitter").and_then(|array| array.values.first()).map_or(self.jitter, |&it| Jitter(it));
        Ok(())
    }
}
