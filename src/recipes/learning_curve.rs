//! How a model's error has fallen with its labels, and how far more of them should take it.
//!
//! Training the model itself dozens of times would take minutes. So the curve's shape comes from trees and a linear model,
//! and its height from the model's own score. `docs/results.md` says how well it forecasts.

use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::Serialize;

use super::Request;
use super::features::scaled_columns;
use super::suggest::features;
use super::validate::{Folds, Split, clusters_of};
use crate::algorithms::linear::{Discriminant, ridge};
use crate::algorithms::matrix::Matrix;
use crate::algorithms::trees::{Forest, Targets, Thresholds};
use crate::data::{Dataset, Labels, Scaling};
use crate::gpu::Gpu;
use crate::metrics::{ranked, softmax};
use crate::model::{Model, Pretrained};
use crate::{Key, Result};

const LABELS: std::ops::RangeInclusive<usize> = 15..=5000;
/// The shares of the labels that are tried, and the multiples of them that are forecast.
const SHARES: [f64; 4] = [0.25, 0.5, 0.75, 1.0];
const MULTIPLES: [f64; 3] = [1.5, 2.0, 4.0];
/// The folds are dealt again until about so many labels have been predicted.
const PREDICTIONS: usize = 400;
const TREES: usize = 30;
/// A linear model is slow where both the labels and the inputs outnumber this.
const MOST_LINEAR_RANK: usize = 400;
/// Features that are learned without labels get so many unlabeled examples.
const MOST_UNLABELED: usize = 2000;
/// Added to an error rate, so that one of 0 has a logarithm.
const LEAST_ERROR_RATE: f64 = 0.01;

/// What a doubling of the labels takes off the logarithm of the error. These weigh what one has taken off so far, the share
/// of the variance that the model explains, and the score's relative standard error: a few large errors are soon learned.
const GAINS: [f64; 3] = [0.3, 0.1, 0.4];
const MOST_RELATIVE_ERROR: f64 = 0.25;
/// Each further doubling gains this share of the one before.
const FADING: f64 = 0.85;
/// The doubt about a doubling's gain: a constant, and a share of that gain.
const DOUBT: [f64; 2] = [0.11, 1.0];
/// The range is meant to hold nine truths in ten.
const REACH: f64 = 1.645;

/// An RMSE or an accuracy at some number of labels.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Point {
    pub labels: usize,
    pub score: f64,
    pub lower: f64,
    pub upper: f64,
}

pub(crate) struct LearningCurve {
    /// Ends in the model's own score.
    pub past: Vec<Point>,
    pub future: Vec<Point>,
}

/// An accuracy as a rate of errors that is above 0, and that rate as an accuracy. An RMSE stays as it is.
fn flipped(has_classes: bool, value: f64) -> f64 {
    if has_classes { 1.0 + LEAST_ERROR_RATE - value } else { value }
}

/// Where the true score lies nine times in ten, given the relative `doubt` about its error.
fn range(has_classes: bool, error: f64, doubt: f64) -> [f64; 2] {
    let [a, b] = [-REACH, REACH].map(|reach| flipped(has_classes, error * (reach * doubt).exp()));
    if has_classes { [b.max(0.0), a.min(1.0)] } else { [a, b] }
}

/// The same from a measured score.
pub(crate) fn range_of_score(has_classes: bool, score: f64, standard_error: f64) -> [f64; 2] {
    let error = flipped(has_classes, score);
    range(has_classes, error, relative(standard_error, error))
}

/// A perfect accuracy has a large relative error, but its range must stay near it.
fn relative(standard_error: f64, error: f64) -> f64 {
    (standard_error / error.max(f64::MIN_POSITIVE)).asinh()
}

/// From the model's score, its standard error and the score of a constant. The `distrusted` examples are not learned from.
/// `None` for too few labels or too many.
pub(crate) fn learning_curve(
    gpu: &Gpu,
    model: &Model,
    (data, distrusted): (&Dataset, &[usize]),
    [score, standard_error, constant]: [f64; 3],
) -> Result<Option<LearningCurve>> {
    let (labels, has_classes) = (data.labeled().len(), data.schema.classes.is_some());
    let trusted = Vec::from_iter(data.labeled().into_iter().filter(|i| !distrusted.contains(i)));
    if !LABELS.contains(&trusted.len()) {
        return Ok(None);
    }
    let errors = stand_in_errors(&inputs(gpu, model, data, &trusted)?, &data.select(&trusted));
    let as_error = |score: f64| flipped(has_classes, score);
    let (error, last) = (as_error(score), errors[SHARES.len() - 1]);
    if !(error > 0.0 && standard_error.is_finite() && errors.iter().all(|&it| it > 0.0 && it.is_finite())) {
        return Ok(None);
    }
    let point = |multiple: f64, ratio: f64, doubt: f64| {
        let [lower, upper] = range(has_classes, error * ratio, doubt.hypot(relative(standard_error, error)));
        let score = flipped(has_classes, error * ratio).min(upper).max(lower);
        Point { labels: (multiple * labels as f64).round() as usize, score, lower, upper }
    };
    // With fewer labels a model falls back towards a constant, and hardly below it.
    let worst = (1.1 * as_error(constant) / error).max(1.0);
    let past = SHARES.iter().zip(errors).map(|(&share, own)| point(share, (own / last).min(worst), 0.0)).collect();
    let explained = (1.0 - (error / as_error(constant)).powi(2)).max(0.0);
    let signs = [(errors[0] / last).ln().max(0.0) / 2.0, explained, (standard_error / error).min(MOST_RELATIVE_ERROR)];
    let gain: f64 = signs.iter().zip(GAINS).map(|(sign, weight)| sign * weight).sum();
    let ahead = |multiple: f64| {
        let doublings = (1.0 - FADING.powf(multiple.log2())) / (1.0 - FADING);
        point(multiple, (-gain * doublings).exp(), (DOUBT[0] + DOUBT[1] * gain) * doublings)
    };
    Ok(Some(LearningCurve { past, future: MULTIPLES.map(ahead).into() }))
}

/// A column for each of the `labeled` examples. No label has shaped them.
fn inputs(gpu: &Gpu, model: &Model, data: &Dataset, labeled: &[usize]) -> Result<Matrix> {
    if let Some((columns, rows)) = data.table() {
        return Ok(scaled_columns(&Scaling::fit(columns, rows), data, labeled));
    }
    let count = if Pretrained::of(model).is_some() { 0 } else { MOST_UNLABELED };
    let unlabeled = Vec::from_iter(data.unlabeled().sample(&mut Key(0).rng(), count).copied());
    let request = Request { model: Some(model), ..Request::default() };
    let [known, _] = features(gpu, data, [labeled, &unlabeled], request, &mut |_| Ok(()))?;
    Ok(known)
}

/// For each of the [`SHARES`], the cross-validated error of the best of trees, a linear model and their mean.
fn stand_in_errors(inputs: &Matrix, data: &Dataset) -> [f64; SHARES.len()] {
    let (clusters, mut splits) = (clusters_of(data), Vec::new());
    for deal in 0..PREDICTIONS.div_ceil(inputs.ncols()) {
        splits.extend(Folds::new(data, clusters.clone(), 5, Key(0).at(deal), |_| false).splits());
    }
    splits.retain(|split| !split.held_out.is_empty() && split.training.len() >= 4);
    splits.iter_mut().enumerate().for_each(|(i, split)| split.training.shuffle(&mut Key(1).at(i).rng()));
    let count = splits.iter().map(|split| split.held_out.len()).sum::<usize>() as f64;
    SHARES.map(|share| {
        let losses = Vec::from_par_iter(splits.par_iter().map(|split| losses(inputs, data, split, share)));
        let least =
            (0..3).map(|learner| losses.iter().map(|it| it[learner]).sum::<f64>() / count).fold(f64::MAX, f64::min);
        if data.schema.classes.is_some() { least + LEAST_ERROR_RATE } else { least.sqrt() }
    })
}

/// The summed squared errors, or the mistakes, of those three after they learn from a `share` of the training labels.
fn losses(inputs: &Matrix, data: &Dataset, Split { training, held_out, fold }: &Split, share: f64) -> [f64; 3] {
    let training = &training[..((share * training.len() as f64).round() as usize).max(2)];
    let (known, new, width) = (inputs.select_columns(training), inputs.select_columns(held_out), inputs.nrows());
    let trees = |targets| {
        let forest = Forest { trees: TREES, thresholds: Thresholds::Random, features_tried: width.min(50) };
        let [means, _] = forest.fit(&known, targets, Key(*fold as u64)).predict(new.as_slice(), width);
        means
    };
    let is_small = width.min(inputs.ncols()) <= MOST_LINEAR_RANK;
    let each = |of_trees: Vec<f64>, linear: Option<Vec<f64>>, loss: &dyn Fn(usize, &[f64]) -> f64| {
        let linear = linear.unwrap_or_else(|| of_trees.clone());
        let mean = of_trees.iter().zip(&linear).map(|(a, b)| a.midpoint(*b)).collect();
        [of_trees, linear, mean]
            .map(|all| all.chunks(all.len() / held_out.len()).zip(held_out).map(|(it, &i)| loss(i, it)).sum())
    };
    match &data.labels {
        Labels::Values(labels) => {
            // The offset is taken off, and the size divided out, while the values are still f64.
            let (mean, std) = crate::data::mean_and_std(&Vec::from_iter(labels.iter().flatten().copied()));
            let value = |i: usize| (labels[i].unwrap_or(mean) - mean) / std.max(f64::MIN_POSITIVE);
            let values = Vec::from_iter(training.iter().map(|&i| value(i) as f32));
            let linear = is_small.then(|| ridge(&known, &values).apply(&new).iter().map(|&it| it.into()).collect());
            each(trees(Targets::Numbers(&values)), linear, &|i, predicted| (predicted[0] - value(i)).powi(2))
        }
        Labels::Classes(labels) => {
            // Only the classes that these few labels have are learned.
            let class = |i: usize| labels[i].unwrap_or(0);
            let present = Vec::from_iter(std::collections::BTreeSet::from_iter(training.iter().map(|&i| class(i))));
            let classes = Vec::from_iter(training.iter().map(|&i| present.partition_point(|&it| it < class(i)) as u32));
            let linear = is_small.then(|| {
                let logits = Discriminant::fit(&known, &classes, present.len()).logits().apply(&new).cast::<f64>();
                logits.as_slice().chunks(present.len()).flat_map(|own| softmax(own, 2.0)).collect()
            });
            let is_wrong = |i: usize, chances: &[f64]| f64::from(present[ranked(chances)[0]] != class(i));
            each(trees(Targets::Classes(&classes, present.len())), linear, &is_wrong)
        }
    }
}
