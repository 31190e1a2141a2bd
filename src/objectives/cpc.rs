//! `cpc`: semi-supervised contrastive predictive coding (Wang et al.). Every example trains the contrastive
//! predictions, and the labeled ones also a linear classifier on the pooled parts.

use super::classifier::LinearClassifier;
use super::{ClassifierSettings, ContextSettings, Objective, PredictiveCoding, Step};
use crate::Result;
use crate::autograd::{Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::{Builder, Parts, Weights};

/// The contrastive objective.
pub struct Cpc {
    coding: PredictiveCoding,
    classifier: LinearClassifier,
    rho: f32,
}

/// The loss and what it is made of.
#[non_exhaustive]
pub struct CpcTerms {
    /// `[examples, classes]`.
    pub logits: Tensor,
    /// The contrastive loss, summed over directions, examples, sequences and steps.
    pub nce: Tensor,
    /// The head's loss, summed over the labeled examples.
    pub cross_entropy: Tensor,
    /// `(nce + (1 + rho) * cross_entropy) / examples`.
    pub loss: Tensor,
}

impl Cpc {
    /// A labeled example's cross-entropy has the weight `1 + rho`.
    pub fn new(
        builder: &mut Builder,
        settings: ClassifierSettings,
        context: ContextSettings,
        rho: f32,
    ) -> Result<Self> {
        let coding = PredictiveCoding::new(builder, settings.parts, context)?;
        Ok(Self { coding, classifier: LinearClassifier::new(builder, settings)?, rho })
    }

    /// Also predicts an image's patches upward, to the right and to the left, or a recording's parts backward.
    pub fn in_all_directions(self, builder: &mut Builder) -> Result<Self> {
        Ok(Self { coding: self.coding.in_all_directions(builder)?, ..self })
    }

    /// The loss of a batch whose first examples have `labels`, with standard normal `noise` of
    /// `[directions * examples * sequences, units]` for the contexts.
    #[doc(hidden)]
    pub fn terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], noise: &Tensor) -> Result<CpcTerms> {
        let terms = self.unsummed_terms(weights, parts, labels, noise)?;
        Ok(CpcTerms { nce: terms.nce.sum()?, cross_entropy: terms.cross_entropy.sum()?, ..terms })
    }

    /// Like [`Self::terms`], with `nce` for each prediction and `cross_entropy` for each example. Training does not
    /// need their sums.
    fn unsummed_terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], noise: &Tensor) -> Result<CpcTerms> {
        let (nce, _) = self.coding.nce(weights, parts, noise)?;
        let logits = self.classifier.logits(weights, parts)?;
        let cross_entropy = self.classifier.losses(&logits, labels)?;
        let share = 1.0 / logits.shape()[0] as f32;
        let terms = [(&nce, Weighting::All(share)), (&cross_entropy, Weighting::All((1.0 + self.rho) * share))];
        Ok(CpcTerms { loss: Tensor::weighted_sum(terms)?, logits, nce, cross_entropy })
    }
}

impl Objective for Cpc {
    fn batch_size(&self) -> BatchSize {
        self.classifier.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let parts = step.parts()?;
        let noise = self.coding.noise(step)?;
        Ok(self.unsummed_terms(step.weights, &parts, &self.classifier.labels(step), &noise)?.loss)
    }
}
