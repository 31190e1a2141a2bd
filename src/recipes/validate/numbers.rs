//! From held-out predictions of a number to conformal intervals and a held-out RMSE.

use std::collections::BTreeSet;

use super::Validated;
use crate::metrics::{HeldOut, Intervals, mean_with_error};
use crate::model::{Calibration, LogScale, Shape};
use crate::recipes::Scale;
use crate::recipes::problem::{Problem, StandardTargets};

/// A 90% interval needs this many held-out errors.
const FEWEST_FOR_INTERVALS: usize = 9;
/// Relative intervals must raise the log likelihood of all held-out labels by this much. Where both shapes fit alike, they
/// would be lopsided for no reason once an unfamiliar row widens them.
const LEAST_EVIDENCE: f64 = 3.0;

impl Validated {
    /// Of the shapes that the `scale` allows, the intervals take the one under which the held-out labels are likeliest.
    pub fn intervals(&self, problem: &Problem, scale: Scale) -> Calibration {
        let Self { folds, held_out, .. } = self;
        let StandardTargets { values, mean, std } = problem.standard_targets();
        let labels = folds.scored();
        if let Some(Calibration::Regression { std: earlier_std, intervals, shape, .. }) =
            problem.options.from.as_ref().map(|it| &it.calibration)
            && labels.len() < FEWEST_FOR_INTERVALS
        {
            log::warn!("too few new labels are held out to calibrate on, so the intervals follow the model of --from");
            let ratio = if let Shape::Relative(_) = shape { 1.0 } else { earlier_std / std };
            return Calibration::Regression { mean, std, intervals: intervals.rescaled(ratio), shape: *shape };
        }
        let fit = |shape: Shape| {
            let (mut errors, mut variances, mut log_units) = (Vec::new(), Vec::new(), 0.0);
            for &label in &labels {
                let (prediction, truth) = (shape.bounded(mean + std * held_out.values[label]), problem.values[label]);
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
            let cost = intervals.cost(&errors, &variances) + log_units / labels.len() as f64;
            let independent = BTreeSet::from_iter(labels.iter().map(|&label| folds.cluster_of[label])).len();
            let is_first_revision = problem.options.checkpoints.revision() == 1;
            let intervals = if is_first_revision { intervals } else { intervals.with_margin(independent) };
            (cost, Calibration::Regression { mean, std, intervals, shape })
        };
        match (scale, LogScale::fit(&problem.values).filter(|_| problem.values.iter().all(|&value| value >= 0.0))) {
            (Scale::Linear, _) | (_, None) => fit(Shape::Plain).1,
            (Scale::Log, Some(log)) => fit(Shape::Relative(log)).1,
            (Scale::Auto, Some(_)) if labels.len() < FEWEST_FOR_INTERVALS => fit(Shape::Plain).1,
            (Scale::Auto, Some(log)) => {
                let (absolute, relative) = (fit(Shape::NotNegative), fit(Shape::Relative(log)));
                if (absolute.0 - relative.0) * labels.len() as f64 > LEAST_EVIDENCE { relative.1 } else { absolute.1 }
            }
        }
    }

    /// Its baseline predicts, for each fold, the mean of that fold's training labels.
    pub fn rmse(&self, problem: &Problem) -> Option<HeldOut> {
        let Self { folds, held_out, .. } = self;
        let targets = problem.standard_targets();
        let labels = Some(folds.scored()).filter(|labels| labels.len() > 1)?;
        let clusters = Vec::from_iter(labels.iter().map(|&label| folds.cluster_of[label]));
        let mean_square_error = |predict: &dyn Fn(usize) -> f64| {
            let errors = labels.iter().map(|&label| targets.squared_error(&[predict(label)], label));
            mean_with_error(&Vec::from_iter(errors), &clusters)
        };
        let mean = |labels: &[usize]| labels.iter().map(|&i| f64::from(targets.values[i]) / labels.len() as f64).sum();
        let means: Vec<f64> = folds.splits().iter().map(|split| mean(&split.training)).collect();
        let baseline = targets.std * mean_square_error(&|label| means[folds.fold_of[label].unwrap_or(0)]).0.sqrt();
        let (mean_square, error) = mean_square_error(&|label| held_out.values[label]);
        // The standard error of a square root, by the delta method.
        let standard_error = targets.std * error / (2.0 * mean_square.sqrt()).max(1e-12);
        let score = targets.std * mean_square.sqrt();
        Some(HeldOut::new("rmse", [score, standard_error, baseline], labels.len()))
    }
}
