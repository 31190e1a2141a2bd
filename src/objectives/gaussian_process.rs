//! `gp`, `nn-gp`, `dkl` and `ssdkl` (Jean et al.): a Gaussian process on the network's features.
//!
//! `loss = -log p(y) / n + alpha * (mean posterior variance of the unlabeled examples)`. `dkl` has `alpha = 0`,
//! `nn-gp` also freezes the network, and `gp` has no network but a prior on its hyperparameters.

use super::{Objective, Step, Targets};
use crate::autograd::{Faults, GpData, Tensor, Weighting};
use crate::data::BatchSize;
use crate::gpu::Buffer;
use crate::nn::{Array, Arrays, GpHead, LengthPrior, Parameters, Weights};
use crate::notices::warning;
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
        let jitter = format!("{raised:.0e} of the signal's variance");
        warning!("jitter_raised", format!("a Cholesky factorisation failed; the jitter is now {jitter}"));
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

/// What a step's loss needs from the host. An upload ends the open compute pass, so all are uploaded before the first
/// kernel.
struct Constants {
    targets: Tensor,
    mask: Tensor,
    /// For each member, the weights of the likelihood and of the explained variance.
    term_weights: Buffer,
    alphas: Buffer,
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
        let features = if unlabeled.is_empty() { labeled.clone() } else { labeled.concat(unlabeled, 1)? };
        self.joint_loss(weights, &features, self.constants(self.targets.tensors(labeled.gpu(), places)?)?, faults)
    }

    /// The whole loss, for these targets and their mask. `counts` has the labels that each member's batch stands for.
    pub(super) fn loss_with_prior(
        &self,
        step: &Step,
        features: &Tensor,
        targets: [Tensor; 2],
        counts: &[usize],
    ) -> Result<Tensor> {
        let loss = self.joint_loss(step.weights, features, self.constants(targets)?, step.faults)?;
        self.add_prior(loss, step.weights, counts)
    }

    fn add_prior(&self, loss: Tensor, weights: &Weights, counts: &[usize]) -> Result<Tensor> {
        let Some(prior) = self.prior else { return Ok(loss) };
        // The likelihood is a mean over the labels, so the prior is divided by their number too.
        let shares = Vec::from_iter(counts.iter().map(|&count| 1.0 / count as f32));
        let penalty = self.head.penalty(weights, prior)?;
        let shares = loss.gpu().upload(&shares)?;
        Tensor::weighted_sum([(&loss, Weighting::All(1.0)), (&penalty, Weighting::Each(shares))])
    }

    fn constants(&self, [targets, mask]: [Tensor; 2]) -> Result<Constants> {
        let gpu = &targets.gpu().clone();
        // The posterior variance is the prior variance minus what the labels explain.
        let term_weights = gpu.upload(&Vec::from_iter(self.alphas.iter().flat_map(|alpha| [1.0, -alpha])))?;
        Ok(Constants { targets, mask, term_weights, alphas: gpu.upload(&self.alphas)? })
    }

    /// The loss without the prior, from the features of the labeled examples followed by those of the unlabeled ones.
    fn joint_loss(
        &self,
        weights: &Weights,
        features: &Tensor,
        constants: Constants,
        faults: &Faults,
    ) -> Result<Tensor> {
        let Constants { targets, mask, term_weights, alphas } = constants;
        let [_, examples, _] = features.dims("gp")?;
        let [_, labeled] = mask.dims("gp")?;
        let prior = self.head.joint_prior(weights, features, labeled, self.jitter.0)?;
        let data = GpData { covariance: &prior.covariance, noise: &prior.noise, targets: &targets, mask: &mask };
        let terms = (&data.joint_terms(examples - labeled, faults)?, Weighting::Each(term_weights));
        match &prior.unlabeled_variance {
            Some(variance) => Tensor::weighted_sum([terms, (variance, Weighting::Each(alphas))]),
            None => Tensor::weighted_sum([terms]),
        }
    }
}

impl Objective for GaussianProcess {
    fn batch_size(&self) -> BatchSize {
        self.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let places = &step.batch.labeled;
        let constants = self.constants(self.targets.tensors(&step.network.gpu, places)?)?;
        let loss = self.joint_loss(step.weights, &step.features()?, constants, step.faults)?;
        self.add_prior(loss, step.weights, &self.targets.used_counts(places))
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
