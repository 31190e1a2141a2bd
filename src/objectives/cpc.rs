//! `cpc`: semi-supervised contrastive predictive coding (Wang et al.). Every example trains the contrastive
//! predictions, and the labeled ones also a linear classifier on the pooled parts.

use super::classifier::{LinearClassifier, cross_entropies};
use super::contrastive::{ContextModel, Predictors};
use super::{ClassifierSettings, ContextSettings, Objective, Step};
use crate::Result;
use crate::autograd::{Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::{Builder, Parts, Weights};

/// The contrastive objective.
pub struct Cpc {
    context: ContextModel,
    predictors: Predictors,
    classifier: LinearClassifier,
    rho: f32,
}

/// The loss and what it is made of.
#[non_exhaustive]
pub struct CpcTerms {
    /// `[examples, classes]`.
    pub logits: Tensor,
    /// The contrastive loss, summed over examples, sequences and steps.
    pub nce: Tensor,
    /// Summed over the labeled examples.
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
        Ok(Self {
            context: ContextModel::new(builder, "cpc", settings.parts[2], context.units)?,
            predictors: Predictors::new(builder, settings.parts, context)?,
            classifier: LinearClassifier::new(builder, settings)?,
            rho,
        })
    }

    /// The loss of a batch whose first examples have `labels`, with standard normal `noise` of
    /// `[examples * sequences, units]` for the contexts.
    #[doc(hidden)]
    pub fn terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], noise: &Tensor) -> Result<CpcTerms> {
        let terms = self.unsummed_terms(weights, parts, labels, noise)?;
        Ok(CpcTerms { nce: terms.nce.sum()?, cross_entropy: terms.cross_entropy.sum()?, ..terms })
    }

    /// The same, with `nce` for each prediction and `cross_entropy` for each example. Training needs neither's sum.
    fn unsummed_terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], noise: &Tensor) -> Result<CpcTerms> {
        let context = self.context.read(weights, &self.predictors.context_parts(parts)?)?;
        let (nce, _) = self.predictors.nce(weights, parts, &context, noise)?;
        let logits = self.classifier.logits(weights, parts)?;
        let cross_entropy = cross_entropies(&logits, labels)?;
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
        let noise = self.predictors.noise(step)?;
        Ok(self.unsummed_terms(step.weights, &parts, &self.classifier.labels(step), &noise)?.loss)
    }
}
