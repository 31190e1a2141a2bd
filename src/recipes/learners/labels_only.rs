//! Logistic regression on the labels alone.
//!
//! Unlabeled examples can mislead, as where many classes are alike. So `auto` cross-validates these learners beside the
//! semi-supervised ones, and lets held-out labels weigh them.

use super::Learner;
use super::fold_by_fold::{Finished, linear_member, trunk_member};
use crate::algorithms::logistic::{self, Dual};
use crate::algorithms::matrix::{Matrix, minus};
use crate::algorithms::ridge::Affine;
use crate::algorithms::term_matrix::TermMatrix;
use crate::data::{Examples, Terms};
use crate::metrics::Temperature;
use crate::model::Outputs;
use crate::recipes::features::term_encoder;
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::recipes::validate::{Folds, Split, Validated};
use crate::train::Observer;
use crate::{Error, Result};

const FEATURE_PENALTY: f32 = 0.15;
const TERM_PENALTY: f32 = 0.03;
const USUAL_TEMPERATURE: Temperature = Temperature::near(0.45);
/// Term frequencies are counted in the labeled texts and at most this many others.
const MOST_COUNTED: usize = 5000;

/// Logistic regression on the plan's features.
pub struct LogisticOnFeatures;

impl Learner for LogisticOnFeatures {
    fn name(&self) -> &str {
        "logistic"
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let finished = problem.options.checkpoints.remember(self.name(), || {
            let features = problem.features("", observer)?;
            let labeled = features.values.select_columns(&features.labeled_columns(problem.data));
            let transposed = labeled.transpose();
            let times_gram = |rows: &Matrix| Ok(rows * &transposed * &labeled);
            let (Dual { coefficients, bias }, held_out) =
                fit_folds(problem, folds, FEATURE_PENALTY, times_gram, observer)?;
            Ok(Finished(trunk_member(Affine { weight: coefficients * transposed, bias }), held_out))
        })?;
        Ok(finished.validated(folds, USUAL_TEMPERATURE))
    }
}

/// Logistic regression on the words, word pairs and character n-grams of texts.
pub struct LogisticOnTerms;

impl Learner for LogisticOnTerms {
    fn name(&self) -> &str {
        "logistic on terms"
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let Problem { gpu, data, .. } = *problem;
        let Examples::Texts(all) = &data.examples else { return Err(Error::input("only texts have terms")) };
        let finished = problem.options.checkpoints.remember(self.name(), || {
            let texts = Vec::from_iter(problem.labeled_and_sample(MOST_COUNTED).into_iter().map(|i| all.text(i)));
            let terms = Terms::with_spellings(&texts, data.word_rules, TermMatrix::most_terms(gpu, problem.outputs()));
            let labeled = &texts[..problem.labeled.len()];
            let matrix = TermMatrix::new(gpu, terms, labeled, problem.outputs(), &mut as_stage(observer, "terms"))?;
            let times_gram = |rows: &Matrix| matrix.times_gram(rows);
            let (Dual { coefficients, bias }, held_out) =
                fit_folds(problem, folds, TERM_PENALTY, times_gram, observer)?;
            // The encoder gives the scores, so the head only adds the bias.
            let head = Affine { weight: Matrix::identity(bias.len(), bias.len()), bias };
            Ok(Finished(linear_member(term_encoder(&matrix, &matrix.sum_by_term(&coefficients)?), head), held_out))
        })?;
        Ok(finished.validated(folds, USUAL_TEMPERATURE))
    }
}

/// The classifier of all labels, and the held-out scores. `times_gram` multiplies by the Gram matrix of all labels.
fn fit_folds(
    problem: &Problem,
    folds: &Folds,
    penalty: f32,
    times_gram: impl Fn(&Matrix) -> Result<Matrix>,
    observer: &mut Observer,
) -> Result<(Dual, Outputs)> {
    let classes = problem.outputs();
    let mut fit = |Split { fold, training, .. }: &Split| {
        // Labels that are held out get coefficients of zero.
        let among_all = |own: &Matrix| {
            let mut all = Matrix::zeros(classes, problem.labeled.len());
            training.iter().zip(own.column_iter()).for_each(|(&label, column)| all.set_column(label, &column));
            all
        };
        let Dual { coefficients, bias } = logistic::fit(&problem.one_hot(training), penalty, |own| {
            as_stage(observer, "labels")(*fold, folds.count + 1)?;
            Ok(times_gram(&among_all(own))?.select_columns(training))
        })?;
        Ok::<_, Error>(Dual { coefficients: among_all(&coefficients), bias })
    };
    let held_out = folds.cross_validate(classes, |split, outputs| {
        let Dual { coefficients, bias } = fit(split)?;
        let scores = minus(times_gram(&coefficients)?, &-bias).cast();
        split.held_out.iter().for_each(|&label| outputs.set(label, scores.column(label).as_slice(), 0.0));
        Ok(())
    })?;
    Ok((fit(&folds.final_split())?, held_out))
}
