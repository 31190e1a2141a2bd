//! What the cross-validation asks of every learner.

use super::Problem;
use crate::Result;
use crate::metrics::Temperature;
use crate::model::{Member, Outputs};
use crate::train::Observer;

/// One fold's division of the labels. A label is named by its position among the data's labeled examples.
#[derive(Clone)]
pub struct Split {
    pub fold: usize,
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

/// A way to learn from labels, with all its settings chosen.
pub trait Learner {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Does the work that all `splits` share.
    fn start<'a>(
        &'a self,
        problem: &'a Problem,
        splits: &[Split],
        observer: &mut Observer,
    ) -> Result<Box<dyn Fitter + 'a>>;

    /// For classes: the temperature that usually turns its outputs into honest probabilities.
    fn usual_temperature(&self, problem: &Problem) -> Temperature;

    /// Whether it is too slow to train once for each fold, and so is scored on the first fold alone.
    fn takes_one_fold(&self) -> bool {
        false
    }

    /// The checkpoint entry for its finished member, if it gives just one and has no training stages to resume from.
    fn checkpoint_entry(&self) -> Option<&'static str> {
        None
    }

    /// Quickly refuses settings that cannot work, so that the user does not first wait for the other learners.
    fn check(&self, _: &Problem) -> Result<()> {
        Ok(())
    }
}

/// A learner at work on one problem.
pub trait Fitter {
    /// Learns from the split's training labels alone, and writes its outputs for the held-out ones into `outputs`.
    fn predict_held_out(&mut self, split: &Split, outputs: &mut Outputs, observer: &mut Observer) -> Result<()>;

    /// Learns from all labels, and gives the members to save. Their weights add up to 1.
    fn finish(&mut self, observer: &mut Observer) -> Result<Vec<Member>>;
}
