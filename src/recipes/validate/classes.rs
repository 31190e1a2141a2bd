//! From a classifier's held-out scores to a temperature and a held-out accuracy.

use super::Validated;
use crate::metrics::{HeldOut, accuracy_error, fit_temperature, mean_with_error, ranked};
use crate::recipes::problem::Problem;

impl Validated {
    pub fn temperature(&self, problem: &Problem) -> f64 {
        let (Self { folds, held_out, usual_temperature, .. }, classes) = (self, &problem.classes);
        let scored = Vec::from_iter(folds.scored().into_iter().map(|label| (held_out.of(label), classes[label])));
        // Classes that are too rare to hold out are the likeliest mistakes. Without them the fit would be too hopeful,
        // so it may then only lower the confidence.
        let least = if self.scored_per_class(problem).contains(&0) { usual_temperature.usual } else { 0.0 };
        fit_temperature(&scored, *usual_temperature).max(least)
    }

    /// `None` unless at least two classes were held out, as the accuracy on a single one would flatter.
    pub fn accuracy(&self, problem: &Problem) -> Option<HeldOut> {
        let (Self { folds, held_out, .. }, classes) = (self, &problem.classes);
        let labels = folds.scored();
        labels.iter().find(|&&label| classes[label] != classes[labels[0]])?;
        let is_right = |&label: &usize| f64::from(ranked(held_out.of(label))[0] == classes[label] as usize);
        let clusters = Vec::from_iter(labels.iter().map(|&label| folds.cluster_of[label]));
        let (score, error) = mean_with_error(&Vec::from_iter(labels.iter().map(is_right)), &clusters);
        let standard_error = error.max(accuracy_error(score, labels.len() as f64));
        let baseline = self.scored_per_class(problem).into_iter().max()? as f64 / labels.len() as f64;
        Some(HeldOut { metric: "accuracy", score, standard_error, baseline, n: labels.len() })
    }

    fn scored_per_class(&self, problem: &Problem) -> Vec<usize> {
        let mut counts = vec![0; problem.outputs()];
        self.folds.scored().into_iter().for_each(|label| counts[problem.classes[label] as usize] += 1);
        counts
    }
}
