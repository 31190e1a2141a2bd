//! `fixmatch` (Sohn et al.): where the network is confident about a weakly augmented unlabeled image, its prediction
//! becomes a pseudo-label for a strongly augmented copy.

use super::classifier::LinearClassifier;
use super::{ClassifierSettings, Objective, Step};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::BatchSize;
use crate::nn::{Augmentation, Builder, Parts};

/// The least probability at which a prediction becomes a pseudo-label.
const THRESHOLD: f32 = 0.95;

/// The mean cross-entropy of the labels, plus that of the pseudo-labels. The second mean is over all unlabeled
/// examples, and those without a pseudo-label count as 0.
pub struct FixMatch {
    classifier: LinearClassifier,
    weight: f32,
}

impl FixMatch {
    /// `weight` multiplies the pseudo-label loss.
    pub fn new(builder: &mut Builder, settings: ClassifierSettings, weight: f32) -> Result<Self> {
        Ok(Self { classifier: LinearClassifier::new(builder, settings)?, weight })
    }

    /// The loss, and the encoded parts that it was computed on, so that another loss can reuse them.
    pub(super) fn loss_and_parts(&self, step: &Step) -> Result<(Tensor, Parts)> {
        let views = Augmentation { strong_from: step.batch.labeled.len(), ..step.augmentation };
        let parts = step.network.parts(step.weights, step.examples, &step.batch.examples, views)?;
        let [supervised, unlabeled] = self.classifier.split(step, &parts)?;
        if unlabeled.is_empty() {
            return Ok((supervised, parts));
        }
        let frozen = &step.weights.detach();
        let weak_logits = self.classifier.logits(frozen, &step.second_look(frozen)?)?;
        let pseudo_labeled = unlabeled.pseudo_label_loss(&weak_logits, THRESHOLD)?.mean()?;
        Ok((supervised.add(&pseudo_labeled.scale(self.weight)?)?, parts))
    }
}

impl Objective for FixMatch {
    fn batch_size(&self) -> BatchSize {
        self.classifier.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        Ok(self.loss_and_parts(step)?.0)
    }
}
