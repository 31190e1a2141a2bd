//! Blending several learners into one model, by weights that their held-out predictions decide.

use super::Validated;
use crate::Result;
use crate::metrics::Temperature;
use crate::model::{Member, Outputs};
use crate::recipes::problem::Problem;

/// A learner's weight is proportional to its mean squared error to this power, so 10% more error halves it.
const ERROR_POWER: i32 = -8;
/// A learner with less than this fraction of the best one's weight is not worth the time that it takes to predict.
const LEAST_WEIGHT: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blend {
    /// Weighs the learners by their held-out squared errors. All must predict standardised targets, on every fold.
    ByError,
    /// Averages the learners' calibrated logits, and is scored on the first fold. That fold has too few labels to
    /// choose unequal weights by.
    MeanLogits,
}

impl Blend {
    /// The blend, and each learner's weight in it.
    pub fn apply(self, problem: &Problem, mut learners: Vec<Validated>) -> Result<(Validated, Vec<f64>)> {
        if learners.len() == 1 {
            return Ok((learners.remove(0), vec![1.0]));
        }
        let (folds, usual_temperature) = match self {
            Self::ByError => (learners[0].folds.clone(), learners[0].usual_temperature),
            Self::MeanLogits => (learners[0].folds.first_only(), Temperature::near(1.0)),
        };
        let weights = |ignored_fold| match self {
            Self::ByError => error_weights(problem, &learners, ignored_fold),
            Self::MeanLogits => {
                learners.iter().map(|it| 1.0 / learners.len() as f64 / it.temperature(problem)).collect()
            }
        };
        // Each fold is blended by the weights that the other folds choose, so that the choice does not flatter it.
        let held_out = folds.cross_validate(problem.outputs(), |split, outputs| {
            let mut sum = Outputs::zeros(problem.labeled.len(), problem.outputs());
            let weights = weights(Some(split.fold).filter(|_| folds.count > 1));
            // A learner without weight may have given NaN, which even a factor of 0 would pass on.
            let weighted = learners.iter().zip(weights).filter(|&(_, weight)| weight > 0.0);
            weighted.for_each(|(learner, weight)| sum.add(&learner.held_out, weight));
            split.held_out.iter().for_each(|&label| outputs.set(label, sum.of(label), sum.variances[label]));
            Ok(())
        })?;
        let weights = weights(None);
        let mut members = Vec::new();
        for (learner, weight) in learners.into_iter().zip(weights.clone()).filter(|&(_, weight)| weight > 0.0) {
            members.extend(learner.members.into_iter().map(|it| Member { weight: weight * it.weight, ..it }));
        }
        Ok((Validated { members, folds, held_out, usual_temperature }, weights))
    }
}

/// The learners' weights, by their errors on all held-out labels but those of the `ignored_fold`.
fn error_weights(problem: &Problem, learners: &[Validated], ignored_fold: Option<usize>) -> Vec<f64> {
    let targets = problem.standard_targets();
    let error = |Validated { folds, held_out, .. }: &Validated| -> f64 {
        // A learner that failed on the ignored fold must not get weight there either.
        if !held_out.values.iter().chain(&held_out.variances).all(|value| value.is_finite()) {
            return f64::NAN;
        }
        let labels = folds.scored().into_iter().filter(|&label| folds.fold_of[label] != ignored_fold);
        labels.map(|label| targets.squared_error(held_out.of(label), label)).sum()
    };
    weights_for(&Vec::from_iter(learners.iter().map(error)))
}

/// An error that is not finite counts as the largest possible.
fn weights_for(errors: &[f64]) -> Vec<f64> {
    let errors = Vec::from_iter(errors.iter().map(|&error| if error.is_finite() { error } else { f64::MAX }));
    let least = errors.iter().copied().fold(f64::MAX, f64::min).max(1e-12);
    let relative = errors.iter().map(|error| (error / least).max(1.0).powi(ERROR_POWER));
    let kept: Vec<_> = relative.map(|weight| if weight < LEAST_WEIGHT { 0.0 } else { weight }).collect();
    kept.iter().map(|weight| weight / kept.iter().sum::<f64>()).collect()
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
