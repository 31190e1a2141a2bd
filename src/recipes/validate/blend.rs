//! Blending several learners into one model, by weights that their held-out predictions decide.

use super::{HeldOutClasses, Validated};
use crate::metrics::Temperature;
use crate::model::{Member, Outputs};
use crate::recipes::learners::Problem;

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
    pub fn apply(self, problem: &Problem, mut learners: Vec<Validated>) -> Validated {
        if learners.len() == 1 {
            return learners.remove(0);
        }
        let weighted_sum = |weights: &[f64]| {
            let mut sum = Outputs::zeros(problem.labeled.len(), problem.outputs());
            learners.iter().zip(weights).for_each(|(learner, &weight)| sum.add(&learner.held_out, weight));
            sum
        };
        let Validated { folds, usual_temperature, .. } = &learners[0];
        let (weights, folds, held_out, usual_temperature) = match self {
            Self::ByError => {
                // Each fold is blended by the weights that the other folds choose, so the choice does not flatter it.
                let mut held_out = weighted_sum(&[]);
                for split in folds.splits() {
                    let sum =
                        weighted_sum(&error_weights(problem, &learners, Some(split.fold).filter(|_| folds.count > 1)));
                    split.held_out.iter().for_each(|&label| held_out.set(label, sum.of(label), sum.variances[label]));
                }
                let weights = error_weights(problem, &learners, None);
                let shares =
                    learners.iter().zip(&weights).map(|(it, weight)| format!("{} {:.0}%", it.name, 100.0 * weight));
                log::info!("blended by held-out error: {}", Vec::from_iter(shares).join(", "));
                (weights, folds.clone(), held_out, *usual_temperature)
            }
            Self::MeanLogits => {
                let weight = |learner| 1.0 / learners.len() as f64 / HeldOutClasses(problem, learner).temperature();
                let weights = Vec::from_iter(learners.iter().map(weight));
                (weights.clone(), folds.first_only(), weighted_sum(&weights), Temperature::near(1.0))
            }
        };
        let members =
            learners.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0).flat_map(|(learner, weight)| {
                learner.members.into_iter().map(move |member| Member { weight: weight * member.weight, ..member })
            });
        Validated { name: "blend".into(), members: members.collect(), folds, held_out, usual_temperature }
    }
}

/// The learners' weights, by their errors on all held-out labels but those of the `ignored_fold`.
fn error_weights(problem: &Problem, learners: &[Validated], ignored_fold: Option<usize>) -> Vec<f64> {
    let targets = problem.standard_targets();
    let error = |Validated { folds, held_out, .. }: &Validated| -> f64 {
        let labels = folds.scored().into_iter().filter(|&label| folds.fold_of[label] != ignored_fold);
        labels.map(|label| targets.squared_error(held_out.of(label), label)).sum()
    };
    weights_for(&Vec::from_iter(learners.iter().map(error)))
}

fn weights_for(errors: &[f64]) -> Vec<f64> {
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
}
