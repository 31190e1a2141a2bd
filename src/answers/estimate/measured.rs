//! What a kind of target supplies to be estimated: one or more named quantities for each example.

use crate::data::{Task, target_of};
use crate::run::Outcome;

/// `classes` are the names that the model has.
pub(crate) trait Measured {
    fn names(&self, classes: &[String]) -> Vec<String>;

    /// Whether each quantity is 0 or 1, so that its mean is a share.
    fn are_shares(&self) -> bool;

    /// The quantities of a label, written as in a label file. `None` if it states none, as a limit like `>50` does not.
    fn of_label(&self, label: &str, classes: &[String]) -> Option<Vec<f64>>;

    /// What a prediction's outputs say of the quantities. It must use no more of them than a run stores of a held-out
    /// prediction, or the errors that are measured would be those of another predictor.
    fn of_prediction(&self, outputs: &[f64]) -> Vec<f64>;

    /// Like [`Self::of_prediction`], for a held-out prediction.
    fn of_held_out(&self, outcome: &Outcome, classes: &[String]) -> Option<Vec<f64>>;
}

impl Task {
    pub(crate) fn measured(self) -> &'static dyn Measured {
        target_of!(self)
    }
}
