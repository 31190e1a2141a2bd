//! From held-out predictions of a number to conformal intervals and a held-out RMSE.

use super::Validated;
use crate::metrics::{HeldOut, Intervals, mean_with_error};
use crate::model::Calibration;
use crate::recipes::problem::{Problem, StandardTargets};

/// A 90% interval needs this many held-out errors.
const FEWEST_FOR_INTERVALS: usize = 9;

impl Validated {
    pub fn intervals(&self, problem: &Problem) -> Calibration {
        let Self { folds, held_out, .. } = self;
        let StandardTargets { values, mean, std } = problem.standard_targets();
        let labels = folds.scored();
        if let Some(Calibration::Regression { std: earlier_std, intervals, .. }) =
            problem.options.from.as_ref().map(|it| &it.calibration)
            && labels.len() < FEWEST_FOR_INTERVALS
        {
            log::warn!("too few new labels are held out to calibrate on, so the intervals follow the model of --from");
            return Calibration::Regression { mean, std, intervals: intervals.rescaled(earlier_std / std) };
        }
        let errors = Vec::from_iter(labels.iter().map(|&i| held_out.values[i] - f64::from(values[i])));
        let variances = Vec::from_iter(labels.iter().map(|&i| held_out.variances[i]));
        Calibration::Regression { mean, std, intervals: Intervals::fit(&errors, &variances) }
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
