//! Self-training of a linear classifier on the terms of texts.
//!
//! A few labels can fit a classifier on some hundred topics, but not on 100,000 terms. So the labels teach a classifier
//! of topics, and its soft labels for all texts teach the classifier of terms. Each classifier is refitted to its own
//! soft labels a few times.

use nalgebra::DVector;

use super::Learner;
use super::fold_by_fold::{Entries, Fold, fold_by_fold, linear_member};
use crate::algorithms::matrix::{Matrix, minus};
use crate::algorithms::ridge::{Affine, example_weights};
use crate::algorithms::soft_labels::balancing_offsets;
use crate::algorithms::{class_shares, term_ridge};
use crate::metrics::Temperature;
use crate::model::Member;
use crate::notices::note;
use crate::recipes::features::{FeatureSet, term_encoder};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;
use crate::{Error, Result};

const PENALTY: f32 = 1.0;
const TOPIC_ROUNDS: usize = 5;
const TOPIC_TEMPERATURE: f32 = 0.1;
const TERM_ROUNDS: usize = 3;
const TERM_TEMPERATURE: f32 = 0.15;
/// A true label weighs as much as this many soft labels.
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

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let finished = fold_by_fold(problem, folds, Entries::OWN_FEATURES, fit_fold, member, observer)?;
        // Least squares gives scores that add up to 1, so they need a low temperature to become logits.
        Ok(finished.validated(folds, Temperature::near(0.15)))
    }
}

fn fit_fold(Fold { features, smoothed, known, unlabeled, held_out, keep_going }: Fold) -> Result<(Affine, Matrix)> {
    let terms = features.terms()?;
    let topics = &features.values;
    let estimate = class_shares::estimate(smoothed, unlabeled, &known, PENALTY.into())?;
    if estimate.is_some() && held_out.is_empty() {
        note!(
            "class_shares",
            "the unlabeled texts seem to hold the classes in other shares than the labels; auto follows them"
        );
    }
    let shares = estimate.unwrap_or_else(|| known.shares());
    let teacher = Affine::fit(&smoothed.select_columns(&known.columns), &known.one_hot, PENALTY.into())?;
    let mut scores = teacher.apply(smoothed);
    for _ in 0..TOPIC_ROUNDS {
        keep_going()?;
        let labels = known.balanced_soft_labels(&scores, TOPIC_TEMPERATURE, &shares);
        scores = Affine::fit(topics, &labels, PENALTY.into())?.apply(topics);
    }
    let mut term_round = |scores: &Matrix, left_out: &[usize]| {
        keep_going()?;
        let labels = known.balanced_soft_labels(scores, TERM_TEMPERATURE, &shares);
        let mut weights = example_weights(&labels);
        known.columns.iter().for_each(|&column| weights[column] *= LABEL_WEIGHT);
        left_out.iter().for_each(|&column| weights[column] = 0.0);
        let model = term_ridge::fit(terms, &labels, &weights, PENALTY)?;
        Ok::<_, Error>((minus(terms.sum_by_text(&model.weight)?, &-&model.bias), model))
    };
    for _ in 1..TERM_ROUNDS {
        scores = term_round(&scores, &[])?.0;
    }
    // The model is less confident about new texts than about its training texts, so new texts would mostly go to the
    // largest class. Some texts are reserved to stand for new ones, and give offsets that correct this.
    let reserved = Vec::from_iter(unlabeled.iter().copied().step_by(RESERVE_EVERY));
    let reserved = if reserved.len() < FEWEST_RESERVED { &[][..] } else { &reserved };
    let (scores, model) = term_round(&scores, &[&held_out, reserved].concat())?;
    let offsets = match reserved {
        [] => DVector::zeros(scores.nrows()),
        _ => balancing_offsets(&scores.select_columns(reserved), OFFSET_TEMPERATURE, &shares),
    };
    Ok((Affine { bias: model.bias + &offsets, ..model }, minus(scores, &-offsets)))
}

/// Its encoder gives the class scores followed by the topics, and its head only picks out the scores and adds the bias.
fn member(features: &FeatureSet, Affine { weight, bias }: Affine) -> Result<Member> {
    let terms = features.terms()?;
    let outputs = weight.nrows();
    let axes = terms.topic_axes(&features.values, SAVED_TOPICS)?;
    let mut table = weight.resize_vertically(outputs + axes.nrows(), 0.0);
    table.rows_mut(outputs, axes.nrows()).copy_from(&axes);
    Ok(linear_member(term_encoder(terms, &table), Affine { weight: Matrix::identity(outputs, table.nrows()), bias }))
}
