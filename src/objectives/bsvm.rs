//! `bsvm` (after Pu et al.): a variational autoencoder of images, whose code also feeds a Bayesian support vector
//! machine for each class. The network's features are the mean of the code, so prediction needs nothing else.

use super::classifier::LinearClassifier;
use super::{ClassifierSettings, Objective, Step};
use crate::Result;
use crate::autograd::{Activation, Tensor, Weighting};
use crate::data::{BatchSize, ImageSize};
use crate::nn::{Builder, Decoder, Init, Linear, Preprocessing, Weights, fan_in};

/// The code's log-variance starts here, so that its noise does not drown the first gradients.
const FIRST_LOG_VARIANCE: f32 = -4.0;

/// The generative objective.
pub struct Bsvm {
    log_variance: Linear,
    decoder: Decoder,
    classifier: LinearClassifier,
    size: ImageSize,
    weight: f32,
}

/// The loss and what it is made of. Each term is summed over the batch.
#[non_exhaustive]
pub struct BsvmTerms {
    /// The negative Bernoulli log-likelihood of the pixels.
    pub reconstruction: Tensor,
    /// The KL divergence of the codes from a standard normal.
    pub kl: Tensor,
    /// The head's loss on the labeled examples.
    pub labeled: Tensor,
    /// `(reconstruction + kl + weight * labeled) / examples`.
    pub loss: Tensor,
}

impl Bsvm {
    /// For images of this `size`. `weight` multiplies the hinge loss.
    pub fn new(builder: &mut Builder, settings: ClassifierSettings, size: ImageSize, weight: f32) -> Result<Self> {
        let width = settings.pooling.width(settings.parts);
        let bias = Init::Constant(FIRST_LOG_VARIANCE);
        Ok(Self {
            log_variance: Linear::starting_at(builder, "bsvm.log_variance", [width; 2], fan_in(width), bias)?,
            decoder: Decoder::new(builder, width, size)?,
            classifier: LinearClassifier::new(builder, settings)?,
            size,
            weight,
        })
    }

    /// The loss of a batch whose first examples have `labels`. The codes' `means` and their standard normal `noise` are
    /// `[examples, width]`, and the `pixels` lie between 0 and 1.
    #[doc(hidden)]
    pub fn terms(
        &self,
        weights: &Weights,
        [means, noise]: [&Tensor; 2],
        pixels: &Tensor,
        labels: &[u32],
    ) -> Result<BsvmTerms> {
        let log_variances = self.log_variance.forward(weights, means, Activation::Identity)?.reshape(means.shape())?;
        let codes = means.concat(&log_variances, 1)?.gaussian_draw(noise)?;
        let kl = log_variances.exp()?.sub(&log_variances)?.add(&means.square()?)?.affine(0.5, -0.5)?.sum()?;
        let logits = self.decoder.logits(weights, &codes)?;
        let reconstruction = logits.softplus()?.sub(&logits.mul(pixels)?)?.sum()?;
        let labeled = self.classifier.losses(&self.classifier.logits_of(weights, &codes)?, labels)?.sum()?;
        let share = 1.0 / means.shape()[0] as f32;
        let loss = Tensor::weighted_sum([
            (&reconstruction.add(&kl)?, Weighting::All(share)),
            (&labeled, Weighting::All(self.weight * share)),
        ])?;
        Ok(BsvmTerms { reconstruction, kl, labeled, loss })
    }
}

impl Objective for Bsvm {
    fn batch_size(&self) -> BatchSize {
        self.classifier.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let gpu = &step.network.gpu;
        let chosen = &step.batch.examples;
        // The decoder must give back the same view that the encoder saw.
        let unscaled = Preprocessing::Pixels { size: self.size, mean: 0.0, std: 1.0 };
        let pixels = unscaled.inputs(gpu, step.examples, chosen, 0, step.augmentation)?;
        let means = step.features()?.reshape(&[chosen.len(), step.network.width()])?;
        let noise = Tensor::normal(gpu, step.key, means.shape())?;
        Ok(self.terms(step.weights, [&means, &noise], pixels.values()?, &self.classifier.labels(step))?.loss)
    }
}
