//! The weights at which the held-out errors of several learners of a number cancel best.

use nalgebra::{DMatrix, DVector};

use super::Validated;
use super::weights::{LEAST_WEIGHT, prune_and_normalise};
use crate::algorithms::stacking;
use crate::data::mean_and_std;
use crate::recipes::problem::Problem;

/// Stacking starts from weights by this power of the squared errors, and trusts them as much as `PRIOR_LABELS` labels.
const PRIOR_POWER: f64 = -4.0;
const PRIOR_LABELS: f64 = 20.0;
/// With fewer held-out labels than this, that power shrinks in proportion.
const ENOUGH_LABELS: f64 = 50.0;
/// Errors may grow as one of these powers of the prediction. The aim is the least RMSE, so a power must raise the log
/// likelihood of each label by its square times this.
const GROWTHS: [f64; 3] = [0.0, 0.5, 1.0];
const GROWTH_PENALTY: f64 = 0.25;
/// Where a greater share of the labels is 0, errors are not divided by their predictions. The predictions for the zeros
/// are so tiny that only their errors would count.
const MOST_ZEROS: f64 = 0.1;

/// Each learner's weight, by all held-out labels but those of the `ignored_fold`.
pub(super) fn weights(problem: &Problem, learners: &[Validated], ignored_fold: Option<usize>) -> Vec<f64> {
    let targets = problem.standard_targets();
    let labels = learners[0].folds.scored_outside(ignored_fold);
    let (indices, sound): (Vec<_>, Vec<_>) = learners.iter().enumerate().filter(|it| it.1.held_out.is_finite()).unzip();
    let errors = DMatrix::from_fn(labels.len(), sound.len(), |row, column| {
        sound[column].held_out.values[labels[row]] - f64::from(targets.values[labels[row]])
    });
    let zeros = labels.iter().filter(|&&label| problem.values[label] == 0.0).count();
    let has_many_zeros = zeros as f64 > MOST_ZEROS * labels.len() as f64;
    let errors = if has_many_zeros { errors } else { evened_out(errors, &log_sizes(problem, &sound, &labels)) };
    let squares = DVector::from_iterator(sound.len(), errors.column_iter().map(|it| it.norm_squared().max(1e-24)));
    let power = PRIOR_POWER * (labels.len() as f64 / ENOUGH_LABELS).min(1.0);
    let prior = squares.map(|square| (square / squares.min()).powf(power));
    let mut all = vec![0.0; learners.len()];
    let weights = stacking::weights(&errors, &(&prior / prior.sum()), PRIOR_LABELS);
    for (&index, &weight) in indices.iter().zip(&weights) {
        // A learner that saves a network for each fold takes that many times as long to predict.
        let least = (LEAST_WEIGHT * learners[index].members.len() as f64).min(1.0) * weights.max();
        all[index] = if weight >= least { weight } else { 0.0 };
    }
    prune_and_normalise(all.into_iter())
}

/// The mean logarithm that the learners on a log scale predict for each label; zeros if there are none.
fn log_sizes(problem: &Problem, learners: &[&Validated], labels: &[usize]) -> DVector<f64> {
    let on_logs =
        Vec::from_iter(learners.iter().filter_map(|it| Some((&it.held_out, it.members.first()?.units?.log?))));
    let (mean, std) = mean_and_std(&problem.values);
    let size = |&label: &usize| {
        let logs =
            on_logs.iter().map(|(held_out, log)| log.apply((mean + std * held_out.values[label]).max(log.range[0])));
        logs.sum::<f64>() / on_logs.len().max(1) as f64
    };
    DVector::from_iterator(labels.len(), labels.iter().map(size))
}

/// Where errors grow with the prediction, the few largest labels would choose the weights alone. So each error is
/// divided by the power of its prediction that makes the best learner's errors likeliest.
fn evened_out(errors: DMatrix<f64>, log_sizes: &DVector<f64>) -> DMatrix<f64> {
    let centre = log_sizes.mean();
    let candidates = GROWTHS.map(|growth| {
        let divided = errors.map_with_location(|row, _, error| error * (growth * (centre - log_sizes[row])).exp());
        let least = divided.column_iter().map(|column| column.norm()).fold(f64::MAX, f64::min);
        (least.max(1e-12).ln() + GROWTH_PENALTY * growth * growth, divided)
    });
    candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(errors, |(_, divided)| divided)
}
