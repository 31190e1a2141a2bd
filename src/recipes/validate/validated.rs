//! The result of cross-validating a learner.

use super::Folds;
use crate::data::mean_and_std;
use crate::metrics::Temperature;
use crate::model::{Member, Outputs, Units};
use crate::recipes::problem::Problem;

/// What a learner, or a blend of learners, has learned, and what it predicted for labels that it had not seen.
pub struct Validated {
    /// Their weights add up to 1, unless each predicts only a part of the target.
    pub members: Vec<Member>,
    /// The folds that it used. A slow learner may use only the first of the folds that it was given.
    pub folds: Folds,
    pub held_out: Outputs,
    /// For classes: the temperature that usually turns such outputs into honest probabilities.
    pub usual_temperature: Temperature,
}

impl Validated {
    /// Turns what was learned in these `units` into a result for the `problem`'s own target.
    pub fn in_units(mut self, units: Units, problem: &Problem) -> Self {
        let mut converted = self.held_out.clone();
        units.convert(&mut converted, mean_and_std(&problem.values).into());
        self.folds.scored().into_iter().for_each(|it| self.held_out.set(it, converted.of(it), converted.variances[it]));
        self.members.iter_mut().for_each(|member| member.units = Some(units));
        self
    }
}
