//! Setting a model against the baselines that a user would otherwise have fitted, label by label.

use super::Validated;
use crate::metrics::{Baseline, mean_with_error};
use crate::recipes::problem::Problem;

impl Validated {
    /// `theirs` are the [label scores](super::calibrated::Calibrated::label_scores) of a baseline, and must come from
    /// the same folds. A label counts as much as its class's entry in `weights`, if it has one.
    pub fn against(&self, problem: &Problem, method: String, theirs: &[f64], weights: &[f64]) -> Baseline {
        let weight_of = |label: usize| problem.classes.get(label).map_or(1.0, |&class| weights[class as usize]);
        let [ours, theirs] = [&problem.target().label_scores(problem, self), theirs].map(|scores| {
            Vec::from_iter(scores.iter().zip(self.folds.scored()).map(|(score, label)| score * weight_of(label)))
        });
        let clusters = Vec::from_iter(self.folds.scored().into_iter().map(|label| self.folds.cluster_of[label]));
        let gaps = Vec::from_iter(ours.iter().zip(&theirs).map(|(ours, theirs)| ours - theirs));
        let [(ours, _), (theirs, _), (_, error)] = [&ours, &theirs, &gaps].map(|it| mean_with_error(it, &clusters));
        if problem.data.schema.task().predicted().metric().is_share() {
            return Baseline { method, score: theirs, standard_error_of_gap: error };
        }
        // The gap between two roots is that between their squares, over their sum.
        let std = problem.standard_targets().std;
        let roots = (ours.sqrt() + theirs.sqrt()).max(1e-12);
        Baseline { method, score: std * theirs.sqrt(), standard_error_of_gap: std * error / roots }
    }
}
