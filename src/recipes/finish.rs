//! From held-out predictions to a calibration and a held-out score.

use super::cross_fit::{Component, CrossFit};
use super::{Method, Trained};
use crate::metrics::{HeldOut, Intervals, fit_temperature, mean_with_error, ranked};
use crate::model::{Calibration, Outputs};

impl CrossFit<'_> {
    pub(super) fn finish(&self, method: Method, component: Component) -> Trained {
        let places: Vec<_> = (0..self.labeled.len()).filter(|&place| self.folds.held_by[place].is_some()).collect();
        let trained =
            Trained::new(self.data, method, component.members, self.calibration(method, &component.held_out, &places));
        // A single fold's labels chose its own stopping step, so they would flatter it. So would a single class.
        let one_class =
            !self.classes.is_empty() && places.iter().all(|&place| self.classes[place] == self.classes[places[0]]);
        let honest = self.folds.count > 1 && places.len() > 1 && !one_class;
        Trained { held_out: honest.then(|| self.score(&component.held_out, &places)), ..trained }
    }

    fn calibration(&self, method: Method, held_out: &Outputs, places: &[usize]) -> Calibration {
        if self.classes.is_empty() {
            let errors: Vec<_> = places.iter().map(|&i| held_out.values[i] - f64::from(self.targets[i])).collect();
            let variances: Vec<_> = places.iter().map(|&i| held_out.variances[i]).collect();
            let (mean, std) = self.scale;
            return Calibration::Regression { mean, std, intervals: Intervals::fit(&errors, &variances) };
        }
        let scored: Vec<_> = places.iter().map(|&i| (held_out.of(i), self.classes[i])).collect();
        // A network's scores are logits already. A GP's are standardised shares, of which a fifth is worth one logit.
        let usual = if method == Method::Gp { 0.2 / self.scale.1 } else { 1.0 };
        // Classes too rare to hold out are the likeliest mistakes, so without them the fit may only add doubt.
        let all_scored = self.folds.count == 1 || places.len() == self.labeled.len();
        Calibration::Classification {
            temperature: fit_temperature(&scored, usual).max(if all_scored { 0.0 } else { usual }),
        }
    }

    fn score(&self, held_out: &Outputs, places: &[usize]) -> HeldOut {
        let clusters: Vec<_> = places.iter().map(|&place| self.folds.unit_of[place]).collect();
        let mean_of = |outputs: &Outputs| {
            let each = |&place: &usize| match self.classes.get(place) {
                Some(&class) => f64::from(ranked(outputs.of(place))[0] == class as usize),
                None => self.squared_error(outputs.of(place), place),
            };
            mean_with_error(&places.iter().map(each).collect::<Vec<_>>(), &clusters)
        };
        let ((score, standard_error), (baseline, _), n) = (mean_of(held_out), mean_of(&self.trivial()), places.len());
        if !self.classes.is_empty() {
            return HeldOut { metric: "accuracy", score, standard_error, baseline, n };
        }
        let (unit, rmse) = (self.scale.1, score.sqrt());
        let standard_error = unit * standard_error / (2.0 * rmse).max(1e-12);
        HeldOut { metric: "rmse", score: unit * rmse, standard_error, baseline: unit * baseline.sqrt(), n }
    }

    /// Predicts each fold's labels by the mean, or by the class counts, of the other labels.
    fn trivial(&self) -> Outputs {
        let mut outputs = Outputs::zeros(self.labeled.len(), self.outputs);
        for fold in 0..self.folds.count {
            let (training, mut guess) = (self.folds.training(fold), vec![0.0; self.outputs]);
            for &place in &training {
                match self.classes.get(place) {
                    Some(&class) => guess[class as usize] += 1.0,
                    None => guess[0] += f64::from(self.targets[place]) / training.len() as f64,
                }
            }
            for place in self.folds.held_out(fold) {
                outputs.values[place * self.outputs..][..self.outputs].copy_from_slice(&guess);
            }
        }
        outputs
    }
}
