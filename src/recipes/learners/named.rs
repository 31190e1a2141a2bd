//! Learners on a pretrained encoder of texts that also read the names of the classes. A name is a text like any other, and is
//! worth a label or two, as far as the training labels bear the names out.

use nalgebra::DVector;

use super::Learner;
use super::dual::{Loss, fit_folds};
use super::fold_by_fold::trunk_member;
use super::labels_only::{FEATURE_PENALTY, USUAL_TEMPERATURE};
use crate::Result;
use crate::algorithms::logistic::Dual;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::prototypes::{self, trust_in_names};
use crate::algorithms::ridge::Affine;
use crate::metrics::Temperature;
use crate::recipes::features::{features_of_names, telling_texts};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

const LOGISTIC: Loss = Loss::Logistic(FEATURE_PENALTY);
/// Prototypes move to at most this many of the unlabeled examples.
const MOST_UNLABELED: usize = 10_000;
const COSINE_TEMPERATURE: Temperature = Temperature::near(0.08);
/// The name of a class without labels is all that there is to go by, so names keep this much trust then.
const LEAST_TRUST_WITHOUT_LABELS: f32 = 0.5;

#[derive(Clone, Copy)]
pub enum WithNames {
    /// Logistic regression, with each name as one more label.
    Logistic,
    /// A direction for each class, which also moves to the unlabeled examples.
    Prototypes,
    /// Only the cosine to each name. For tags, whose blend decides what that is worth.
    Likeness,
}

impl WithNames {
    fn head(self, labeled: Matrix, one_hot: &Matrix, names: &Matrix, unlabeled: &Matrix) -> Result<Affine> {
        let classes = names.ncols();
        let without_bias = |weight| Affine { weight, bias: DVector::zeros(classes) };
        let trusted = || {
            let has_all = one_hot.column_sum().iter().all(|&count| count > 0.0);
            let least = if has_all { 0.0 } else { LEAST_TRUST_WITHOUT_LABELS };
            names * trust_in_names(&(names.transpose() * &labeled), one_hot).max(least)
        };
        Ok(match self {
            Self::Likeness => without_bias(names.transpose()),
            Self::Prototypes => without_bias(prototypes::fit(&labeled, one_hot, &trusted(), unlabeled)),
            Self::Logistic => {
                let side_by_side = |left: &Matrix, right: &Matrix| {
                    Matrix::from_iterator(left.nrows(), left.ncols() + classes, left.iter().chain(right).copied())
                };
                let points = side_by_side(&labeled, &trusted());
                let transposed = points.transpose();
                let targets = side_by_side(one_hot, &Matrix::identity(classes, classes));
                let Dual { coefficients, bias } = LOGISTIC.fit(&targets, |rows| Ok(rows * &transposed * &points))?;
                Affine { weight: coefficients * transposed, bias }
            }
        })
    }
}

impl Learner for WithNames {
    fn name(&self) -> &str {
        match self {
            Self::Logistic => "logistic with names",
            Self::Prototypes => "prototypes",
            Self::Likeness => "names",
        }
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let Problem { gpu, data, .. } = problem;
        let features = problem.features("", observer)?;
        let names = match telling_texts(&data.schema, data.schema.class_names().iter()) {
            Some(texts) => features_of_names(gpu, features.encoder()?, &data.examples, &texts)?,
            None => Matrix::zeros(features.values.nrows(), problem.outputs()),
        };
        let labeled = features.values.select_columns(&features.columns_of(&problem.labeled));
        let unlabeled = features.unlabeled_columns(data);
        let unlabeled = features.values.select_columns(&unlabeled[..unlabeled.len().min(MOST_UNLABELED)]);
        let (head, held_out) = fit_folds(problem, folds, LOGISTIC, observer, |one_hot, training, _| {
            let head = self.head(labeled.select_columns(training), one_hot, &names, &unlabeled)?;
            Ok((head.apply(&labeled), head))
        })?;
        let usual_temperature = if let Self::Logistic = self { USUAL_TEMPERATURE } else { COSINE_TEMPERATURE };
        Ok(Validated { members: vec![trunk_member(head)], folds: folds.clone(), held_out, usual_temperature })
    }
}
