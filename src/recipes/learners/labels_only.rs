//! Linear models of the labels alone, on one part of each example or on several at once.
//!
//! Unlabeled examples can mislead, as where many classes are alike. So `auto` cross-validates these learners beside the
//! semi-supervised ones, and lets held-out labels weigh them.

use super::Learner;
use super::dual::{Loss, among_all, fit_folds};
use super::parts::{Part, PartValues};
use crate::algorithms::logistic::Dual;
use crate::algorithms::matrix::{Matrix, minus};
use crate::data::TextField;
use crate::metrics::Temperature;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;
use crate::{Error, Result};

pub(super) const FEATURE_PENALTY: f32 = 0.15;
const TERM_PENALTY: f32 = 0.03;
pub(super) const USUAL_TEMPERATURE: Temperature = Temperature::near(0.45);

/// Its scores are a sum over the `parts`, so it has a member for each.
pub struct OnLabels {
    pub name: String,
    pub parts: Vec<Part>,
    pub loss: Loss,
}

impl OnLabels {
    /// Logistic regression on the plan's features.
    pub fn logistic_on_features() -> Self {
        Self::logistic("logistic".into(), vec![Part::Features(TextField::Joined)])
    }

    /// Logistic regression, with the penalty that suits these `parts`.
    pub fn logistic(name: String, parts: Vec<Part>) -> Self {
        let has_features = parts.iter().any(|part| matches!(part, Part::Features(_)));
        Self { name, parts, loss: Loss::Logistic(if has_features { FEATURE_PENALTY } else { TERM_PENALTY }) }
    }
}

impl Learner for OnLabels {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let parts = self.parts.iter().filter_map(|part| part.read(problem, observer).transpose());
        let parts = parts.collect::<Result<Vec<PartValues>>>()?;
        if parts.is_empty() {
            return Err(Error::input(
                "no word occurs in two texts; check that this is the right column, or add more texts",
            ));
        }
        let labels = problem.labeled.len();
        let times_gram =
            |rows: &Matrix| parts.iter().try_fold(rows * 0.0, |sum, part| Ok(sum + part.times_gram(rows)?));
        let fit = |targets: &Matrix, training: &[usize], keep_going: &mut dyn FnMut() -> Result<()>| {
            let Dual { coefficients, bias } = self.loss.fit(targets, |own| {
                keep_going()?;
                times_gram(&among_all(own, training, labels)).map(|all: Matrix| all.select_columns(training))
            })?;
            let coefficients = among_all(&coefficients, training, labels);
            Ok((minus(times_gram(&coefficients)?, &-&bias), Dual { coefficients, bias }))
        };
        let (Dual { coefficients, bias }, held_out) = fit_folds(problem, folds, self.loss, observer, fit)?;
        let member = |part: &PartValues| part.member(&coefficients, &bias / parts.len() as f32);
        let members = parts.iter().map(member).collect::<Result<_>>()?;
        Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature: USUAL_TEMPERATURE })
    }
}
