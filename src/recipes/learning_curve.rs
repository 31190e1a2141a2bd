//! How a model's error has fallen with its labels, and how far more of them should take it.
//!
//! Training the model itself dozens of times would take minutes. So the curve's shape comes from trees and a linear
//! model, and its height from the model's own score. `docs/results.md` says how well it forecasts.

use rand::seq::{IndexedRandom, SliceRandom};
use serde::Serialize;

use super::Request;
use super::features::scaled_columns;
use super::suggest::features;
use super::validate::{Folds, Split, clusters_of};
use crate::algorithms::matrix::Matrix;
use crate::algorithms::trees::{Forest, Targets, Thresholds};
use crate::data::{Dataset, Labels, Scaling, target_of};
use crate::gpu::Gpu;
use crate::metrics::Metric;
use crate::model::{Model, Pretrained};
use crate::parallel;
use crate::{Key, Result};

const LABELS: std::ops::RangeInclusive<usize> = 15..=5000;
/// The shares of the labels that are tried, and the multiples of them that are forecast.
const SHARES: [f64; 4] = [0.25, 0.5, 0.75, 1.0];
const MULTIPLES: [f64; 3] = [1.5, 2.0, 4.0];
/// The folds are dealt again until about this many labels have been predicted.
const PREDICTIONS: usize = 400;
const TREES: usize = 30;
/// A linear model is slow where both the labels and the inputs outnumber this.
const MOST_LINEAR_RANK: usize = 400;
/// Features that are learned without labels get at most this many unlabeled examples.
const MOST_UNLABELED: usize = 2000;
/// Added to an error rate, so that a rate of 0 has a logarithm.
const LEAST_ERROR_RATE: f64 = 0.01;

/// The gain is what a doubling of the labels takes off the logarithm of the error. It is forecast with these weights of
/// the past gain, R² and the score's relative standard error. That last term counts because a few large errors are soon
/// learned.
const GAINS: [f64; 3] = [0.3, 0.1, 0.4];
const MOST_RELATIVE_ERROR: f64 = 0.25;
/// Each further doubling gains this share of the previous gain.
const FADING: f64 = 0.85;
/// The standard deviation of a doubling's gain: a constant, and a share of that gain.
const GAIN_STD: [f64; 2] = [0.11, 1.0];
/// Half the width of a 90% interval, in standard deviations.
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

/// Turns an accuracy into an error rate above 0, or that rate back into an accuracy. An RMSE stays as it is.
fn flipped(metric: Metric, value: f64) -> f64 {
    if metric.is_share() { 1.0 + LEAST_ERROR_RATE - value } else { value }
}

/// The 90% interval of a score, given the `relative_std` of its error.
fn range(metric: Metric, error: f64, relative_std: f64) -> [f64; 2] {
    let [a, b] = [-REACH, REACH].map(|reach| flipped(metric, error * (reach * relative_std).exp()));
    if metric.is_share() { [b.max(0.0), a.min(1.0)] } else { [a, b] }
}

/// The 90% interval of a measured score.
pub(crate) fn range_of_score(metric: Metric, score: f64, standard_error: f64) -> [f64; 2] {
    let error = flipped(metric, score);
    range(metric, error, relative(standard_error, error))
}

/// A perfect accuracy has a large relative error, but its range must stay near it.
fn relative(standard_error: f64, error: f64) -> f64 {
    (standard_error / error.max(f64::MIN_POSITIVE)).asinh()
}

/// The curve that follows from the model's score, its standard error and the score of a constant. The `distrusted`
/// examples are not learned from. `None` for too few labels or too many.
pub(crate) fn learning_curve(
    gpu: &Gpu,
    model: &Model,
    (data, distrusted): (&Dataset, &[usize]),
    [score, standard_error, constant]: [f64; 3],
) -> Result<Option<LearningCurve>> {
    let labels = data.labeled().len();
    let metric = data.schema.task().predicted().metric();
    let trusted = Vec::from_iter(data.labeled().into_iter().filter(|i| !distrusted.contains(i)));
    if !LABELS.contains(&trusted.len()) {
        return Ok(None);
    }
    let errors = stand_in_errors(&inputs(gpu, model, data, &trusted)?, &data.select(&trusted));
    let as_error = |score: f64| flipped(metric, score);
    let error = as_error(score);
    let last = errors[SHARES.len() - 1];
    if !(error > 0.0 && standard_error.is_finite() && errors.iter().all(|&it| it > 0.0 && it.is_finite())) {
        return Ok(None);
    }
    let point = |multiple: f64, ratio: f64, relative_std: f64| {
        let [lower, upper] = range(metric, error * ratio, relative_std.hypot(relative(standard_error, error)));
        let score = flipped(metric, error * ratio).min(upper).max(lower);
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
        point(multiple, (-gain * doublings).exp(), (GAIN_STD[0] + GAIN_STD[1] * gain) * doublings)
    };
    Ok(Some(LearningCurve { past, future: MULTIPLES.map(ahead).into() }))
}

/// A column for each of the `labeled` examples. No label has shaped them.
fn inputs(gpu: &Gpu, model: &Model, data: &Dataset, labeled: &[usize]) -> Result<Matrix> {
    if let Some((columns, rows)) = data.table().filter(|_| !model.reads_texts_of_rows()) {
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
    let clusters = clusters_of(data);
    let mut splits = Vec::new();
    for deal in 0..PREDICTIONS.div_ceil(inputs.ncols()) {
        splits.extend(Folds::new(data, clusters.clone(), 5, Key(0).at(deal), |_| false).splits());
    }
    splits.retain(|split| !split.held_out.is_empty() && split.training.len() >= 4);
    splits.iter_mut().enumerate().for_each(|(i, split)| split.training.shuffle(&mut Key(1).at(i).rng()));
    let count = splits.iter().map(|split| split.held_out.len()).sum::<usize>() as f64;
    SHARES.map(|share| {
        let losses = parallel::map(&splits, |split| losses(inputs, data, split, share));
        let least =
            (0..3).map(|learner| losses.iter().map(|it| it[learner]).sum::<f64>() / count).fold(f64::MAX, f64::min);
        if data.schema.task().predicted().metric().is_share() { least + LEAST_ERROR_RATE } else { least.sqrt() }
    })
}

/// One fit of the quick learners that stand in for a model.
pub(crate) struct StandIns<'a> {
    /// The labels that they learn from, and those labels' inputs.
    pub training: &'a [usize],
    pub known: Matrix,
    pub held_out: &'a [usize],
    pub new: Matrix,
    /// Whether a linear model is quick enough.
    pub is_small: bool,
    key: Key,
}

/// How the stand-ins learn a kind of target.
pub(crate) trait Extrapolated {
    /// Calls [`StandIns::losses`] with these `labels`.
    fn losses(&self, labels: &Labels, stand_ins: &StandIns) -> [f64; 3];
}

impl StandIns<'_> {
    /// The summed `loss` of the held-out labels under trees, under the `linear` model's outputs, and under their mean.
    pub fn losses(&self, targets: Targets, linear: Option<Vec<f64>>, loss: impl Fn(usize, &[f64]) -> f64) -> [f64; 3] {
        let width = self.known.nrows();
        let forest = Forest { trees: TREES, thresholds: Thresholds::Random, features_tried: width.min(50) };
        let [of_trees, _] = forest.fit(&self.known, targets, self.key).predict(self.new.as_slice(), width);
        let linear = linear.unwrap_or_else(|| of_trees.clone());
        let mean = of_trees.iter().zip(&linear).map(|(a, b)| a.midpoint(*b)).collect();
        let each = of_trees.len() / self.held_out.len();
        [of_trees, linear, mean].map(|all| all.chunks(each).zip(self.held_out).map(|(it, &i)| loss(i, it)).sum())
    }
}

/// The summed losses of trees, a linear model and their mean, after they learn from a `share` of the training labels.
fn losses(inputs: &Matrix, data: &Dataset, Split { training, held_out, fold }: &Split, share: f64) -> [f64; 3] {
    let training = &training[..((share * training.len() as f64).round() as usize).max(2)];
    let stand_ins = StandIns {
        training,
        known: inputs.select_columns(training),
        held_out,
        new: inputs.select_columns(held_out),
        is_small: inputs.nrows().min(inputs.ncols()) <= MOST_LINEAR_RANK,
        key: Key(*fold as u64),
    };
    let target: &dyn Extrapolated = target_of!(data.schema.task());
    target.losses(&data.labels, &stand_ins)
}
