//! Fitting a linear model whose weights are a weighted sum of the labeled examples, once for each fold and once more on all
//! labels.

use crate::Result;
use crate::algorithms::kernel_ridge;
use crate::algorithms::logistic::{self, Dual};
use crate::algorithms::matrix::Matrix;
use crate::model::Outputs;
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::recipes::validate::{Folds, Split};
use crate::train::Observer;

/// Each has its penalty on the weights.
#[derive(Clone, Copy)]
pub enum Loss {
    /// For classes.
    Logistic(f32),
    /// For a standardised number, or for tags.
    Squared(f32),
}

impl Loss {
    pub(super) fn fit(self, targets: &Matrix, times_gram: impl FnMut(&Matrix) -> Result<Matrix>) -> Result<Dual> {
        match self {
            Self::Logistic(penalty) => logistic::fit(targets, penalty, times_gram),
            Self::Squared(penalty) => kernel_ridge::fit(targets, penalty, times_gram),
        }
    }
}

/// The columns of the `training` labels among zeros for all other `labels`.
pub(super) fn among_all(own: &Matrix, training: &[usize], labels: usize) -> Matrix {
    let mut all = Matrix::zeros(own.nrows(), labels);
    training.iter().zip(own.column_iter()).for_each(|(&label, column)| all.set_column(label, &column));
    all
}

/// The model of all labels, and the held-out scores. `fit` is given the targets of some training labels, those labels, and
/// a function to call now and then so that the user can stop. It gives the scores of all labels, and its model.
pub(super) fn fit_folds<T>(
    problem: &Problem,
    folds: &Folds,
    loss: Loss,
    observer: &mut Observer,
    fit: impl Fn(&Matrix, &[usize], &mut dyn FnMut() -> Result<()>) -> Result<(Matrix, T)>,
) -> Result<(T, Outputs)> {
    let standardised = matches!(loss, Loss::Squared(_)).then(|| problem.standard_targets());
    let mut fit = |Split { fold, training, .. }: &Split| {
        let targets = standardised.as_ref().map_or_else(
            || problem.one_hot(training),
            |targets| {
                let values = targets.in_fold(Some(*fold).filter(|&fold| fold < folds.count));
                Matrix::from_column_slice(problem.outputs(), problem.labeled.len(), values).select_columns(training)
            },
        );
        let keep_going = &mut || as_stage(observer, "labels")(*fold, folds.count + 1);
        keep_going()?;
        fit(&targets, training, keep_going)
    };
    let held_out = folds.cross_validate(problem.outputs(), |split, outputs| {
        let scores = fit(split)?.0.cast();
        split.held_out.iter().for_each(|&label| outputs.set(label, scores.column(label).as_slice(), 0.0));
        Ok(())
    })?;
    Ok((fit(&folds.final_split())?.1, held_out))
}
