//! Blending several learners into one model, by weights that their held-out predictions decide.

use super::weights::{blend_held_out, prune_and_normalise};
use super::{Validated, candidates, stacked, tags};
use crate::Result;
use crate::metrics::Temperature;
use crate::model::Member;
use crate::recipes::problem::Problem;

/// A learner's weight is proportional to its mean squared error to this power, so 10% more error halves it.
const ERROR_POWER: i32 = -8;

#[derive(Clone, Debug, PartialEq)]
pub enum Blend {
    /// Weighs the learners by their held-out squared errors. All must predict standardised targets, on every fold.
    ByError,
    /// Starts from weights by squared error, and then moves the weights toward those at which the learners' errors
    /// cancel best.
    Stacked,
    /// Averages the learners' calibrated logits, and is scored on the first fold. That fold has too few labels to
    /// choose unequal weights by.
    MeanLogits,
    /// Weighs the learners' calibrated logits by their held-out Brier scores, and by this prior weight for each.
    /// Learners that read the trunk must be linear.
    ByBrierScore(Vec<f64>),
    /// For tags: weighs the learners by logistic regression on their held-out scores.
    Logistic,
}

impl Blend {
    /// The blend, and each learner's weight in it.
    pub fn apply(&self, problem: &Problem, mut learners: Vec<Validated>) -> Result<(Validated, Vec<f64>)> {
        if learners.len() == 1 {
            return Ok((learners.remove(0), vec![1.0]));
        }
        let by_error = |ignored_fold| error_weights(problem, &learners, ignored_fold);
        let stacked = |ignored_fold| stacked::weights(problem, &learners, ignored_fold);
        let logistic = |ignored_fold| {
            let shares = tags::shares(problem, &learners, ignored_fold).into_iter();
            shares.zip(&learners).map(|(share, learner)| share / tags::spread_of(learner)).collect()
        };
        let equal = |_| learners.iter().map(|it| 1.0 / learners.len() as f64 / it.temperature(problem)).collect();
        let (folds, usual_temperature, weights): (_, _, &dyn Fn(Option<usize>) -> Vec<f64>) = match self {
            Self::ByError => (learners[0].folds.clone(), learners[0].usual_temperature, &by_error),
            Self::Stacked => (learners[0].folds.clone(), learners[0].usual_temperature, &stacked),
            Self::Logistic => (learners[0].folds.clone(), learners[0].usual_temperature, &logistic),
            Self::MeanLogits => (learners[0].folds.first_only(), Temperature::near(1.0), &equal),
            Self::ByBrierScore(priors) => return candidates::blend(problem, learners, priors),
        };
        let held_out = blend_held_out(problem, &folds, &learners, weights)?;
        let weights = weights(None);
        let shares = if *self == Self::Logistic { tags::shares(problem, &learners, None) } else { weights.clone() };
        let mut members = Vec::new();
        for (learner, weight) in learners.into_iter().zip(weights.clone()).filter(|&(_, weight)| weight > 0.0) {
            members.extend(learner.members.into_iter().map(|it| Member { weight: weight * it.weight, ..it }));
        }
        Ok((Validated { members, folds, held_out, usual_temperature }, shares))
    }
}

/// The learners' weights, by their errors on all held-out labels but those of the `ignored_fold`.
fn error_weights(problem: &Problem, learners: &[Validated], ignored_fold: Option<usize>) -> Vec<f64> {
    let targets = problem.standard_targets();
    let error = |Validated { folds, held_out, .. }: &Validated| -> f64 {
        // A learner that failed on the ignored fold must not get weight there either.
        if !held_out.is_finite() {
            return f64::NAN;
        }
        let labels = folds.scored_outside(ignored_fold);
        labels.into_iter().map(|label| targets.squared_error(held_out.of(label), label)).sum()
    };
    weights_for(&Vec::from_iter(learners.iter().map(error)))
}

/// An error that is not finite counts as the largest possible.
fn weights_for(errors: &[f64]) -> Vec<f64> {
    let errors = Vec::from_iter(errors.iter().map(|&error| if error.is_finite() { error } else { f64::MAX }));
    let least = errors.iter().copied().fold(f64::MAX, f64::min).max(1e-12);
    prune_and_normalise(errors.iter().map(|error| (error / least).max(1.0).powi(ERROR_POWER)))
}

#[cfg(test)]
mod tests {
    use super::weights_for;

    #[test]
    fn equal_errors_share_the_weight_and_a_far_worse_one_gets_none() {
        assert_eq!(weights_for(&[3.0, 3.0, 9.0]), [0.5, 0.5, 0.0]);
        assert_eq!(weights_for(&[0.0, 0.0]), [0.5, 0.5]);
    }

    #[test]
    fn an_error_that_is_not_finite_loses() {
        assert_eq!(weights_for(&[f64::NAN, 3.0, f64::INFINITY]), [0.0, 1.0, 0.0]);
    }
}
