//! What every learner does, and the forms in which a learner can read the examples.

use crate::Result;
use crate::model::Frozen;
use crate::nn::Preprocessing;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// A way to learn from labels, with all its settings chosen.
pub trait Learner {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Predicts each fold's labels without having seen them, through [`Folds::cross_validate`], and then gives the
    /// members to save.
    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated>;

    /// Whether it may start from weights that the earlier model (`from`) fitted to labels. Those labels cannot be held
    /// out then.
    fn takes_over_learned_weights(&self) -> bool {
        true
    }

    /// Quickly refuses settings that cannot work, before any learner starts.
    fn check(&self, _: &Problem) -> Result<()> {
        Ok(())
    }
}

/// What a learner that trains on the device reads.
#[derive(Clone)]
pub enum LearnerInput {
    /// The rows of a table, with this scaling.
    Rows(Preprocessing),
    /// The output of the plan's featurizer.
    Features,
    /// Images or texts, through an encoder that is trained too.
    Encoder(TrainableEncoder),
}

#[derive(Clone)]
pub struct TrainableEncoder {
    /// Its layers, and the weights that it starts at. Weights that are missing start at random.
    pub start: Frozen,
    /// The learning rate that suits it.
    pub lr: f32,
}
