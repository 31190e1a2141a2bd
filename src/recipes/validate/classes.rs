//! From a classifier's held-out scores to a temperature and a held-out accuracy.

use super::Validated;
use super::calibrated::Calibrated;
use crate::data::Classes;
use crate::metrics::{HeldOut, Metric, accuracy_error, fit_temperature, mean_with_error, ranked, softmax};
use crate::model::{Calibration, TargetRange};
use crate::recipes::options::Scale;
use crate::recipes::problem::Problem;

impl Calibrated for Classes {
    fn calibrate(&self, problem: &Problem, blend: &mut Validated, _: Scale, _: TargetRange) -> Calibration {
        Calibration::Classification { temperature: blend.temperature(problem), shifts: Vec::new() }
    }

    /// The held-out scores first take in the calibration's shifts.
    fn score(
        &self,
        problem: &Problem,
        blend: &mut Validated,
        calibration: &Calibration,
        weights: &[f64],
    ) -> Option<HeldOut> {
        let Calibration::Classification { temperature, shifts } = calibration else { return None };
        blend.shift(shifts, *temperature);
        blend.accuracy(problem, *temperature, weights)
    }

    fn label_scores(&self, problem: &Problem, Validated { folds, held_out, .. }: &Validated) -> Vec<f64> {
        let is_right = |label: usize| f64::from(ranked(held_out.of(label))[0] == problem.classes[label] as usize);
        folds.scored().into_iter().map(is_right).collect()
    }
}

impl Validated {
    pub fn temperature(&self, problem: &Problem) -> f64 {
        self.temperature_without(problem, None)
    }

    pub(super) fn temperature_without(&self, problem: &Problem, ignored_fold: Option<usize>) -> f64 {
        let Self { folds, held_out, usual_temperature, .. } = self;
        let classes = &problem.classes;
        let scored = Vec::from_iter(
            folds.scored_outside(ignored_fold).into_iter().map(|label| (held_out.of(label), classes[label])),
        );
        // Classes that are too rare to hold out are the likeliest mistakes. Without them the fit would be too hopeful,
        // so it may then only lower the confidence.
        let least = if self.scored_per_class(problem).contains(&0) { usual_temperature.usual } else { 0.0 };
        fit_temperature(&scored, *usual_temperature).max(least)
    }

    /// Adds one of the `shifts` to the logit of each class, which the held-out scores give at this `temperature`.
    fn shift(&mut self, shifts: &[f64], temperature: f64) {
        let scores = self.held_out.values.iter_mut().zip(shifts.iter().cycle());
        scores.for_each(|(score, shift)| *score += temperature * shift);
    }

    /// A label counts as much as its class's entry in `weights`. `None` unless at least two classes were held out, as
    /// the accuracy on a single class would flatter.
    fn accuracy(&self, problem: &Problem, temperature: f64, weights: &[f64]) -> Option<HeldOut> {
        let Self { folds, held_out, .. } = self;
        let classes = &problem.classes;
        let labels = folds.scored();
        labels.iter().find(|&&label| classes[label] != classes[labels[0]])?;
        let is_right = |&label: &usize| f64::from(ranked(held_out.of(label))[0] == classes[label] as usize);
        let weight_of = |label: usize| weights[classes[label] as usize];
        let counts = self.scored_per_class(problem);
        let n = labels.len() as f64;
        let score = labels.iter().map(|label| weight_of(*label) * is_right(label)).sum::<f64>() / n;
        let deviations = Vec::from_iter(labels.iter().map(|label| weight_of(*label) * (is_right(label) - score)));
        let clusters = Vec::from_iter(labels.iter().map(|&label| folds.cluster_of[label]));
        // Unequal weights are worth as much as fewer labels of equal weight.
        let effective = n * n / labels.iter().map(|&label| weight_of(label).powi(2)).sum::<f64>();
        let standard_error = mean_with_error(&deviations, &clusters).1.max(accuracy_error(score, effective));
        let count_of = |label: usize| counts[classes[label] as usize] as f64;
        let share_of = |label: usize| weight_of(label) * count_of(label) / n;
        let recalls: f64 = labels.iter().map(|label| is_right(label) / count_of(*label)).sum();
        let nll = |probability: &dyn Fn(usize) -> f64| {
            labels.iter().map(|&it| -weight_of(it) * probability(it).max(1e-15).ln() / n).sum()
        };
        let commonest = labels.iter().map(|&label| share_of(label)).fold(0.0, f64::max);
        let scored_classes = counts.iter().filter(|&&count| count > 0).count() as f64;
        Some(HeldOut {
            balanced_accuracy: Some(recalls / scored_classes),
            baseline_balanced_accuracy: Some(scored_classes.recip()),
            nll: Some(nll(&|label| softmax(held_out.of(label), temperature)[classes[label] as usize])),
            baseline_nll: Some(nll(&share_of)),
            ..HeldOut::new(Metric::Accuracy, [score, standard_error, commonest], labels.len())
        })
    }

    fn scored_per_class(&self, problem: &Problem) -> Vec<usize> {
        let mut counts = vec![0; problem.outputs()];
        self.folds.scored().into_iter().for_each(|label| counts[problem.classes[label] as usize] += 1);
        counts
    }
}
