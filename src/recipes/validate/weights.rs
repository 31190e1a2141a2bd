//! What every way to blend does with its learners' weights.

use super::{Folds, Validated};
use crate::Result;
use crate::model::Outputs;
use crate::recipes::problem::Problem;

/// A learner with less than this fraction of the largest weight is not worth the time that it takes to predict.
pub(super) const LEAST_WEIGHT: f64 = 0.02;

/// Scales weights to add up to 1. Weights that are far below the largest, or NaN, become 0.
pub(super) fn prune_and_normalise(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights = Vec::from_iter(weights);
    let least = LEAST_WEIGHT * weights.iter().copied().fold(0.0, f64::max);
    let kept = Vec::from_iter(weights.into_iter().map(|weight| if weight >= least { weight } else { 0.0 }));
    kept.iter().map(|weight| weight / kept.iter().sum::<f64>()).collect()
}

/// The blend's held-out outputs. Each fold is blended by the weights that the other folds choose, so that the choice
/// does not flatter it: `weights_without` is given the fold to ignore.
pub(super) fn blend_held_out(
    problem: &Problem,
    folds: &Folds,
    learners: &[Validated],
    weights_without: impl Fn(Option<usize>) -> Vec<f64>,
) -> Result<Outputs> {
    folds.cross_validate(problem.outputs(), |split, outputs| {
        let mut sum = Outputs::zeros(problem.labeled.len(), problem.outputs());
        let weights = weights_without(Some(split.fold).filter(|_| folds.count > 1));
        // A learner without weight may have given NaN, which even a factor of 0 would pass on.
        let weighted = learners.iter().zip(weights).filter(|&(_, weight)| weight > 0.0);
        weighted.for_each(|(learner, weight)| sum.add(&learner.held_out, weight));
        split.held_out.iter().for_each(|&label| outputs.set(label, sum.of(label), sum.variances[label]));
        Ok(())
    })
}
