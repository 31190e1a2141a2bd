//! Self-training of a linear classifier on the terms of texts.
//!
//! A few labels can fit a classifier on some hundred topics, but not on 100,000 terms. So the labels teach a classifier
//! of topics, and its soft labels for all texts teach the classifier of terms. Each relearns its own a few times.

use nalgebra::DVector;

use super::fold_by_fold::{LINEAR_ENTRY, LINEAR_PREFIX, fold_by_fold};
use super::{Fitter, Learner, Problem, Split};
use crate::algorithms::matrix::{Matrix, minus};
use crate::algorithms::ridge::{Affine, example_weights};
use crate::algorithms::soft_labels::balancing_offsets;
use crate::algorithms::term_matrix::TermMatrix;
use crate::algorithms::{class_shares, term_ridge};
use crate::metrics::Temperature;
use crate::model::{Architecture, Frozen, HeadSpec, Member};
use crate::objectives::HEAD;
use crate::recipes::features::term_encoder;
use crate::train::Observer;
use crate::{Error, Result};

const PENALTY: f32 = 1.0;
const TOPIC_ROUNDS: usize = 5;
const TOPIC_TEMPERATURE: f32 = 0.1;
const TERM_ROUNDS: usize = 3;
const TERM_TEMPERATURE: f32 = 0.15;
/// A true label weighs as much as this many soft ones.
const LABEL_WEIGHT: f32 = 3.0;
/// The last round reserves one unlabeled text in this many, if that gives at least `FEWEST_RESERVED`.
const RESERVE_EVERY: usize = 10;
const FEWEST_RESERVED: usize = 200;
const OFFSET_TEMPERATURE: f32 = 0.05;
/// The topics that the model keeps as features, for `embed` and the report.
const SAVED_TOPICS: usize = 32;

pub struct SelfTraining;

impl Learner for SelfTraining {
    fn name(&self) -> &str {
        "self-training"
    }

    /// Least squares gives scores that add up to 1, so they need a low temperature to become logits.
    fn usual_temperature(&self, _: &Problem) -> Temperature {
        Temperature::near(0.15)
    }

    fn checkpoint_entry(&self) -> Option<&'static str> {
        Some(LINEAR_ENTRY)
    }

    fn start<'a>(
        &'a self,
        problem: &'a Problem,
        splits: &[Split],
        observer: &mut Observer,
    ) -> Result<Box<dyn Fitter + 'a>> {
        let features = problem.features(LINEAR_PREFIX, observer)?;
        let (matrix, topics) = (features.terms()?, &features.values);
        let (terms, texts) = (matrix.terms.len(), topics.ncols());
        log::info!("auto self-trains a linear classifier on {terms} words and word pairs of {texts} texts");
        let smooth = || features.smoothed(problem.gpu, problem.outputs(), observer);
        let smoothed = problem.checkpoints.remember(&format!("{LINEAR_PREFIX}smoothed"), smooth)?;
        let axes = matrix.topic_axes(topics, SAVED_TOPICS)?;
        let unlabeled = features.unlabeled_columns(problem.data);
        let reserved = Vec::from_iter(unlabeled.iter().copied().step_by(RESERVE_EVERY));
        let reserved = if reserved.len() < FEWEST_RESERVED { Vec::new() } else { reserved };
        Ok(fold_by_fold(problem, features, splits, LINEAR_PREFIX, move |fold| {
            let known = &fold.known;
            let estimate = class_shares::estimate(&smoothed, &unlabeled, known, PENALTY.into())?;
            if estimate.is_some() && fold.held_out.is_empty() {
                log::info!(
                    "the unlabeled texts seem to hold the classes in other shares than the labels; auto follows them"
                );
            }
            let shares = estimate.unwrap_or_else(|| known.shares());
            let teacher = Affine::fit(&smoothed.select_columns(&known.columns), &known.one_hot, PENALTY.into())?;
            let mut scores = teacher.apply(&smoothed);
            for _ in 0..TOPIC_ROUNDS {
                (fold.keep_going)()?;
                let labels = known.balanced_soft_labels(&scores, TOPIC_TEMPERATURE, &shares);
                scores = Affine::fit(topics, &labels, PENALTY.into())?.apply(topics);
            }
            let mut term_round = |scores: &Matrix, left_out: &[usize]| {
                (fold.keep_going)()?;
                let labels = known.balanced_soft_labels(scores, TERM_TEMPERATURE, &shares);
                let mut weights = example_weights(&labels);
                known.columns.iter().for_each(|&column| weights[column] *= LABEL_WEIGHT);
                left_out.iter().for_each(|&column| weights[column] = 0.0);
                let model = term_ridge::fit(matrix, &labels, &weights, PENALTY)?;
                Ok::<_, Error>((minus(matrix.sum_by_text(&model.weight)?, &-&model.bias), model))
            };
            for _ in 1..TERM_ROUNDS {
                scores = term_round(&scores, &[])?.0;
            }
            // The model is less confident about new texts than about those it was fitted to, so new ones would mostly
            // go to the largest class. The reserved texts stand for new ones, and give offsets that correct this.
            let (scores, model) = term_round(&scores, &[&fold.held_out[..], &reserved].concat())?;
            let offsets = match reserved[..] {
                [] => DVector::zeros(scores.nrows()),
                _ => balancing_offsets(&scores.select_columns(&reserved), OFFSET_TEMPERATURE, &shares),
            };
            Ok((member(matrix, &axes, Affine { bias: model.bias + &offsets, ..model }), minus(scores, &-offsets)))
        }))
    }
}

/// Its encoder gives the class scores followed by the topics, and its head only picks out the scores and adds the bias.
fn member(matrix: &TermMatrix, topic_axes: &Matrix, Affine { weight, bias }: Affine) -> Member {
    let outputs = weight.nrows();
    let mut table = weight.resize_vertically(outputs + topic_axes.nrows(), 0.0);
    table.rows_mut(outputs, topic_axes.nrows()).copy_from(topic_axes);
    let Frozen { network, mut arrays } = term_encoder(matrix, &table);
    arrays.extend(Affine { weight: Matrix::identity(outputs, table.nrows()), bias }.to_layer(HEAD));
    Member { weight: 1.0, architecture: Architecture { network, head: HeadSpec::Linear, outputs }, arrays }
}
