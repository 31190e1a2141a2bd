//! Linear models of a table's rows.

use super::Learner;
use super::on_rows::{Fitted, Training, fit_rows};
use crate::Result;
use crate::algorithms::linear::{Discriminant, logistic, ridge, ridge_of_several};
use crate::algorithms::trees::Targets;
use crate::data::Scaling;
use crate::metrics::Temperature;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// A discriminant's normal distributions have thinner tails than real classes, which makes it too sure.
pub(super) const DISCRIMINANT_TEMPERATURE: Temperature = Temperature::near(1.9);

/// Ridge regression for a number or for tags. For classes, logistic regression, or else linear discriminant analysis.
pub struct Linear {
    pub name: String,
    pub is_discriminant: bool,
    /// `None` for a model of features.
    pub scaling: Option<Scaling>,
}

impl Learner for Linear {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let fit = |Training { features, targets, .. }: Training| {
            Ok(Fitted::Linear(match targets {
                Targets::Numbers(values) => ridge(&features, values),
                Targets::Tags(..) => ridge_of_several(&features, &targets.to_matrix(features.ncols())),
                Targets::Classes(classes, count) if self.is_discriminant => {
                    Discriminant::fit(&features, classes, count).logits()
                }
                Targets::Classes(classes, count) => logistic(&features, classes, count),
            }))
        };
        let temperature = if self.is_discriminant { DISCRIMINANT_TEMPERATURE } else { Temperature::near(1.0) };
        Ok(fit_rows(&self.name, self.scaling.as_ref(), problem, folds, observer, fit)?.validated(folds, temperature))
    }
}
