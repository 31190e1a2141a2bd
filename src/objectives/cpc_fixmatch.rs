//! `cpc+fixmatch`, which the contrastive paper's conclusion proposes. Both terms share one pass of the encoder.

use super::{ClassifierSettings, ContextSettings, FixMatch, Objective, PredictiveCoding, Step};
use crate::Result;
use crate::autograd::{Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::Builder;

/// The [`FixMatch`] loss, plus the mean contrastive loss of a prediction.
pub struct CpcFixMatch {
    coding: PredictiveCoding,
    fixmatch: FixMatch,
}

impl CpcFixMatch {
    /// `weight` multiplies the pseudo-label loss.
    pub fn new(
        builder: &mut Builder,
        settings: ClassifierSettings,
        context: ContextSettings,
        weight: f32,
    ) -> Result<Self> {
        let coding = PredictiveCoding::new(builder, settings.parts, context)?;
        Ok(Self { coding, fixmatch: FixMatch::new(builder, settings, weight)? })
    }
}

impl Objective for CpcFixMatch {
    fn batch_size(&self) -> BatchSize {
        self.fixmatch.batch_size()
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let (loss, parts) = self.fixmatch.loss_and_parts(step)?;
        let (nce, count) = self.coding.nce(step.weights, &parts, &self.coding.noise(step)?)?;
        Tensor::weighted_sum([(&loss, Weighting::All(1.0)), (&nce, Weighting::All(1.0 / count.max(1) as f32))])
    }
}
