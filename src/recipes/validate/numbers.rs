//! From held-out predictions of a number to conformal intervals and a held-out RMSE.

use std::collections::BTreeSet;

use super::Validated;
use super::calibrated::Calibrated;
use crate::data::{Numbers, Side};
use crate::metrics::{HeldOut, Intervals, Metric, mean_with_error};
use crate::model::{Calibration, LogScale, Predictions, Shape, TargetRange};
use crate::notices::warning;
use crate::recipes::Scale;
use crate::recipes::problem::{Problem, StandardTargets};
use crate::settings::FROM;

/// A 90% interval needs this many held-out errors.
const FEWEST_FOR_INTERVALS: usize = 9;
/// Relative intervals must raise the log likelihood of all held-out labels by this much. Where both shapes fit alike,
/// they would be lopsided for no reason once an unfamiliar row widens them.
const LEAST_EVIDENCE: f64 = 3.0;
/// Nor may their interval score, which counts width and misses in the target's unit, be over this many times as large.
/// Where many labels are 0, relative intervals are likely because they are so narrow there, and absurdly wide
/// elsewhere.
const MOST_INTERVAL_SCORE_RATIO: f64 = 1.15;
const LEVEL: f64 = 0.9;

/// One shape of interval, calibrated.
struct Shaped {
    calibration: Calibration,
    /// The held-out labels' negative log likelihood, up to a constant.
    cost: f64,
    interval_score: f64,
}

impl Calibrated for Numbers {
    fn calibrate(&self, problem: &Problem, blend: &mut Validated, scale: Scale, range: TargetRange) -> Calibration {
        blend.clamp(problem, range);
        blend.intervals(problem, scale, range)
    }

    fn score(&self, problem: &Problem, blend: &mut Validated, _: &Calibration, _: &[f64]) -> Option<HeldOut> {
        blend.rmse(problem)
    }

    fn label_scores(&self, problem: &Problem, Validated { folds, held_out, .. }: &Validated) -> Vec<f64> {
        problem.standard_targets().expected_squared_errors(&folds.scored(), |label| held_out.values[label])
    }
}

impl Validated {
    /// Of the shapes that the `scale` allows, the intervals take the shape under which the held-out labels are
    /// likeliest.
    fn intervals(&self, problem: &Problem, scale: Scale, range: TargetRange) -> Calibration {
        let StandardTargets { mean, std, .. } = problem.standard_targets();
        let labels = self.calibrating_labels(problem);
        if let Some(Calibration::Regression { std: earlier_std, intervals, shape, .. }) =
            problem.options.from.as_ref().map(|it| &it.calibration)
            && labels.len() < FEWEST_FOR_INTERVALS
        {
            warning!(
                "uncalibrated",
                format!("too few new labels are held out to calibrate on, so the intervals follow the model of {FROM}")
            );
            let intervals = intervals.rescaled(if let Shape::Relative(_) = shape { 1.0 } else { earlier_std / std });
            return Calibration::Regression { mean, std, intervals, shape: *shape, range, measured: measured(problem) };
        }
        let fit = |shape: Shape| self.shaped(problem, &labels, shape, range);
        let log = LogScale::fit(&problem.values).filter(|_| problem.values.iter().all(|&it| it >= 0.0));
        let chosen = match (scale, log) {
            (Scale::Linear, _) | (_, None) => fit(Shape::Plain),
            (Scale::Log, Some(log)) => fit(Shape::Relative(log)),
            (Scale::Auto, Some(_)) if labels.len() < FEWEST_FOR_INTERVALS => fit(Shape::Plain),
            (Scale::Auto, Some(log)) => {
                let absolute = fit(Shape::NotNegative);
                let relative = fit(Shape::Relative(log));
                let is_tight = relative.interval_score < MOST_INTERVAL_SCORE_RATIO * absolute.interval_score;
                if absolute.cost - relative.cost > LEAST_EVIDENCE && is_tight { relative } else { absolute }
            }
        };
        chosen.calibration
    }

    /// The scored labels whose errors are known. The error is unknown where a prediction lies beyond its label's limit.
    fn calibrating_labels(&self, problem: &Problem) -> Vec<usize> {
        let targets = problem.standard_targets();
        let is_known = |&label: &usize| {
            problem.limit(label).is_none() || targets.squared_error(self.held_out.of(label), label) > 0.0
        };
        let known = Vec::from_iter(self.folds.scored().into_iter().filter(is_known));
        if known.is_empty() { self.folds.scored() } else { known }
    }

    fn shaped(&self, problem: &Problem, labels: &[usize], shape: Shape, range: TargetRange) -> Shaped {
        let Self { folds, held_out, .. } = self;
        let StandardTargets { values, mean, std, .. } = problem.standard_targets();
        let mut errors = Vec::new();
        let mut variances = Vec::new();
        let mut log_units = 0.0;
        for &label in labels {
            let prediction = shape.bounded(mean + std * held_out.values[label]);
            let truth = problem.values[label];
            errors.push(match shape {
                Shape::Plain => held_out.values[label] - f64::from(values[label]),
                Shape::NotNegative => (prediction - truth) / std,
                Shape::Relative(log) => log.apply(prediction) - log.apply(truth),
            });
            variances.push(shape.variance_at(prediction, std, held_out.variances[label]));
            log_units += shape.unit_at(truth, std).ln();
        }
        let fit = if let Shape::Relative(_) = shape { Intervals::fit_evenly } else { Intervals::fit };
        let intervals = fit(&errors, &variances);
        let cost = intervals.cost(&errors, &variances) * labels.len() as f64 + log_units;
        let intervals = intervals.with_margin(BTreeSet::from_iter(labels.iter().map(|&it| folds.cluster_of[it])).len());
        let calibration = Calibration::Regression { mean, std, intervals, shape, range, measured: measured(problem) };

        let mut interval_score = 0.0;
        if let Predictions::Values(estimates) = calibration.apply(held_out, labels.iter().copied()) {
            for (estimate, &label) in estimates.into_iter().zip(labels) {
                let [lower, upper] = calibration.interval(estimate, LEVEL).unwrap_or_default();
                let miss = (lower - problem.values[label]).max(problem.values[label] - upper).max(0.0);
                interval_score += upper - lower + 2.0 / (1.0 - LEVEL) * miss;
            }
        }
        Shaped { calibration, cost, interval_score }
    }

    /// Moves the held-out predictions into the `range`, as the model's own will be.
    fn clamp(&mut self, problem: &Problem, range: TargetRange) {
        let StandardTargets { mean, std, .. } = problem.standard_targets();
        let [least, most] = [range.0, range.1].map(|end| end.map(|end| (end - mean) / std));
        self.held_out.values.iter_mut().for_each(|value| *value = TargetRange(least, most).clamp(*value));
    }

    /// Its baseline predicts, for each fold, the mean of that fold's training labels.
    fn rmse(&self, problem: &Problem) -> Option<HeldOut> {
        let Self { folds, held_out, .. } = self;
        let targets = problem.standard_targets();
        let labels = Some(folds.scored()).filter(|labels| labels.len() > 1)?;
        let clusters = Vec::from_iter(labels.iter().map(|&label| folds.cluster_of[label]));
        let mean_square_error = |predict: &dyn Fn(usize) -> f64| {
            mean_with_error(&targets.expected_squared_errors(&labels, predict), &clusters)
        };
        let mean = |labels: &[usize]| labels.iter().map(|&i| f64::from(targets.values[i]) / labels.len() as f64).sum();
        let means: Vec<f64> = folds.splits().iter().map(|split| mean(&split.training)).collect();
        let baseline = targets.std * mean_square_error(&|label| means[folds.fold_of[label].unwrap_or(0)]).0.sqrt();
        let (mean_square, error) = mean_square_error(&|label| held_out.values[label]);
        // The standard error of a square root, by the delta method.
        let standard_error = targets.std * error / (2.0 * mean_square.sqrt()).max(1e-12);
        let score = targets.std * mean_square.sqrt();
        Some(HeldOut::new(Metric::Rmse, [score, standard_error, baseline], labels.len()))
    }
}

/// On each side on which some labels are only limits, the furthest label that was measured.
fn measured(problem: &Problem) -> TargetRange {
    let labels = 0..problem.values.len();
    let values = labels.clone().filter(|&label| problem.limit(label).is_none()).map(|label| problem.values[label]);
    let has_limits = |wanted: Side| labels.clone().any(|label| problem.limit(label).is_some_and(|it| it.1 == wanted));
    let least = values.clone().reduce(f64::min).filter(|_| has_limits(Side::Below));
    TargetRange(least, values.reduce(f64::max).filter(|_| has_limits(Side::Above)))
}
