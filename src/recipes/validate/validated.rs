//! The result of cross-validating a learner.

use super::Folds;
use crate::metrics::Temperature;
use crate::model::{Member, Outputs};

/// What a learner, or a blend of learners, has learned, and what it predicted for labels that it had not seen.
pub struct Validated {
    /// Their weights add up to 1.
    pub members: Vec<Member>,
    /// The folds that it used. A slow learner may use only the first of those that it was given.
    pub folds: Folds,
    pub held_out: Outputs,
    /// For classes: the temperature that usually turns such outputs into honest probabilities.
    pub usual_temperature: Temperature,
}
