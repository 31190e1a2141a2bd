//! `fixmatch` (Sohn et al.): where the network is sure about a weak view of an unlabeled image, it learns to say the
//! same about a strong view.

use super::classifier::LinearClassifier;
use super::{ClassifierSettings, Objective, Step};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::BatchSize;
use crate::nn::{Augmentation, Builder, Parts};

/// The probability from which a guess counts as a label.
const THRESHOLD: f32 = 0.95;

/// The mean labeled cross-entropy, plus that of the sure guesses over all unlabeled examples.
pub struct FixMatch {
    classifier: LinearClassifier,
    weight: f32,
}

impl FixMatch {
    /// `weight` is that of the guesses.
    pub fn new(builder: &mut Builder, settings: ClassifierSettings, weight: f32) -> Result<Self> {
        Ok(Self { classifier: LinearClassifier::new(builder, settings)?, weight })
    }

    /// The loss, and the parts that it was computed on.
    pub(super) fn loss_and_parts(&self, step: &Step) -> Result<(Tensor, Parts)> {
        let views = Augmentation { strong_from: step.batch.labeled.len(), ..step.augmentation };
        let parts = step.network.parts(step.weights, step.examples, &step.batch.examples, views)?;
        let [supervised, unlabeled] = self.classifier.split(step, &parts)?;
        if unlabeled.is_empty() {
            return Ok((supervised, parts));
        }
        let frozen = &step.weights.detach();
        let guesses = self.classifier.logits(frozen, &step.second_look(frozen)?)?;
        let guessed = unlabeled.pseudo_label_loss(&guesses, THRESHOLD)?.mean()?;
        Ok((supervised.add(&guessed.scale(self.weight)?)?, parts))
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
