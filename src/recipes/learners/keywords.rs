//! Ridge regression on the terms of a text, in which each output sees the terms scaled by how well they go with it.
//!
//! A tag often hangs on a few words. Plain ridge regression spreads its weight over all terms of the few texts that have the
//! tag, whereas this learner penalises the terms that those texts share the least.

use super::Learner;
use super::dual::{Loss, among_all, fit_folds};
use super::labels_only::USUAL_TEMPERATURE;
use super::parts::{Part, PartValues, term_member};
use crate::algorithms::logistic::Dual;
use crate::algorithms::matrix::{Matrix, centred, minus, scale_rows};
use crate::algorithms::ridge::Affine;
use crate::data::TextField;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;
use crate::{Error, Result};

const LOSS: Loss = Loss::Squared(1.2);
/// A term's prior variance is its covariance with the output to this power.
const POWER: f32 = 1.4;

pub struct Keywords {
    pub name: String,
    pub text: TextField,
}

impl Learner for Keywords {
    fn name(&self) -> &str {
        &self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let Some(PartValues::Terms(matrix, text)) = Part::Terms(self.text).read(problem, observer)? else {
            return Err(Error::input("no word occurs in two texts; check that this is the right column"));
        };
        let labels = problem.labeled.len();
        let fit = |targets: &Matrix, training: &[usize], keep_going: &mut dyn FnMut() -> Result<()>| {
            let sum_by_term = |own: &Matrix| matrix.sum_by_term(&among_all(own, training, labels));
            let uses = sum_by_term(&Matrix::repeat(1, training.len(), 1.0))?.row(0).transpose();
            // A common term goes with anything by chance, so each covariance is divided by the root of the term's uses.
            let usual = uses.sum() / uses.iter().filter(|&&uses| uses > 0.0).count().max(1) as f32;
            let relevance = |_, term: usize, covariance: f32| {
                if uses[term] > 0.0 { (covariance.abs() / (uses[term] + usual).sqrt()).powf(POWER) } else { 0.0 }
            };
            let variances = sum_by_term(&centred(targets.clone()))?.map_with_location(relevance);
            let means = &variances * &uses / uses.sum().max(1e-12);
            let variances = scale_rows(variances, &means.map(|mean| mean.max(1e-12).recip()));
            let weights_of = |own: &Matrix| sum_by_term(own).map(|sums| sums.component_mul(&variances));
            let Dual { coefficients, bias } = LOSS.fit(targets, |own| {
                keep_going()?;
                Ok(matrix.sum_by_text(&weights_of(own)?)?.select_columns(training))
            })?;
            let weight = weights_of(&coefficients)?;
            Ok((minus(matrix.sum_by_text(&weight)?, &-&bias), Affine { weight, bias }))
        };
        let (model, held_out) = fit_folds(problem, folds, LOSS, observer, fit)?;
        let members = vec![term_member(&matrix, text, model)];
        Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature: USUAL_TEMPERATURE })
    }
}
