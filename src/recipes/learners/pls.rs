//! Partial least squares on a table's rows. Classes are regressed on as one-hot labels, which chemists call PLS-DA.

use super::Learner;
use super::on_rows::{Fitted, Training, fit_rows};
use crate::Result;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::pls::pls;
use crate::algorithms::trees::Targets;
use crate::data::Scaling;
use crate::metrics::Temperature;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// Least squares gives scores that add up to 1, so they need a low temperature to become logits.
const USUAL_TEMPERATURE: Temperature = Temperature::near(0.15);

pub struct Pls {
    pub name: String,
    pub scaling: Scaling,
}

impl Learner for Pls {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let fit = |Training { labels, features, targets, .. }: Training| {
            let targets = match targets {
                Targets::Numbers(values) => Matrix::from_row_slice(1, values.len(), values),
                Targets::Classes(..) | Targets::Tags(..) => problem.one_hot(labels),
            };
            let clusters = Vec::from_iter(labels.iter().map(|&label| folds.cluster_of[label]));
            Ok(Fitted::Linear(pls(&features, &targets, &clusters)))
        };
        Ok(fit_rows(&self.name, Some(&self.scaling), problem, folds, observer, fit)?
            .validated(folds, USUAL_TEMPERATURE))
    }
}
