//! From cross-fitted held-out predictions to a calibration and a held-out score.

use crate::metrics::{HeldOut, Intervals, Temperature, mean_with_error};
use crate::model::{Calibration, Outputs};
use crate::recipes::cross_fit::{Component, CrossFit};
use crate::recipes::held_out_classes::HeldOutClasses;
use crate::recipes::{Method, Trained};

/// What a 90% interval needs.
const FEWEST_FOR_INTERVALS: usize = 9;

impl CrossFit<'_> {
    pub(crate) fn finish(&self, method: Method, Component { members, held_out, .. }: Component) -> Trained {
        let (calibration, score) = if self.classes.is_empty() {
            (self.intervals(&held_out), self.rmse(&held_out))
        } else {
            // A network's scores are logits already. A GP's are standardised shares, of which a fifth is worth one.
            let usual = if method == Method::Gp { 0.2 / self.scale.1 } else { 1.0 };
            let classes = HeldOutClasses { folds: &self.folds, classes: &self.classes, scores: &held_out };
            (classes.calibration(Temperature::near(usual)), classes.score())
        };
        // A single fold's labels chose its own stopping step, so they would flatter it.
        let score = score.filter(|_| self.folds.count > 1);
        Trained::new(self.data, method, members, calibration).scored(self.data, &self.folds, &held_out, score)
    }

    fn intervals(&self, held_out: &Outputs) -> Calibration {
        let (places, (mean, std)) = (self.folds.scored(), self.scale);
        if let Some(Calibration::Regression { std: earlier, intervals, .. }) =
            self.options.from.as_ref().map(|model| &model.calibration).filter(|_| places.len() < FEWEST_FOR_INTERVALS)
        {
            log::warn!("too few new labels are held out to calibrate on, so the intervals follow the model of --from");
            return Calibration::Regression { mean, std, intervals: intervals.rescaled(earlier / std) };
        }
        let errors: Vec<_> = places.iter().map(|&i| held_out.values[i] - f64::from(self.targets[i])).collect();
        let variances: Vec<_> = places.iter().map(|&i| held_out.variances[i]).collect();
        Calibration::Regression { mean, std, intervals: Intervals::fit(&errors, &variances) }
    }

    fn rmse(&self, held_out: &Outputs) -> Option<HeldOut> {
        let places = Some(self.folds.scored()).filter(|places| places.len() > 1)?;
        let clusters: Vec<_> = places.iter().map(|&place| self.folds.unit_of[place]).collect();
        let mean_square = |guess: &dyn Fn(usize) -> f64| {
            let errors = places.iter().map(|&place| self.squared_error(&[guess(place)], place));
            mean_with_error(&errors.collect::<Vec<_>>(), &clusters)
        };
        let (score, standard_error) = mean_square(&|place| held_out.values[place]);
        let means: Vec<_> = (0..self.folds.count).map(|fold| self.training_mean(fold)).collect();
        let (baseline, _) = mean_square(&|place| means[self.folds.held_by[place].unwrap_or(0)]);
        let (unit, rmse) = (self.scale.1, score.sqrt());
        let standard_error = unit * standard_error / (2.0 * rmse).max(1e-12);
        Some(HeldOut {
            metric: "rmse",
            score: unit * rmse,
            standard_error,
            baseline: unit * baseline.sqrt(),
            n: places.len(),
        })
    }

    fn training_mean(&self, fold: usize) -> f64 {
        let training = self.folds.training(fold);
        training.iter().map(|&place| f64::from(self.targets[place]) / training.len() as f64).sum()
    }
}
