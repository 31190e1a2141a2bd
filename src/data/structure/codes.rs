//! Whether a target of 0, 1 and 2 holds grades, whose order means something, or the codes of classes.
//!
//! Grades lie along one direction of the inputs, so a linear model predicts the code far better than any other contrast
//! between them. Classes lie anywhere, and their code is a contrast like any other.

use nalgebra::DMatrix;

use super::names::names_classes;
use super::quick_model::{self, centred};
use super::series::{Study, distinct};
use crate::data::dataset::{Dataset, Labels};
use crate::data::prepare::ColumnUse;

const MOST_CODES: usize = 32;
const LABELS_PER_CODE: usize = 3;
/// The labels are classes if a model explains over `LEAST_EXPLAINED` of the other contrasts on held-out labels, and
/// over `LEAST_SHARE_OF_CODE` times as much as it explains of the code.
const LEAST_EXPLAINED: f64 = 0.12;
const LEAST_SHARE_OF_CODE: f64 = 0.4;

/// Whether the labels are a few whole numbers that count from -1, 0 or 1, with hardly a gap.
pub fn may_be_codes(labels: &Labels) -> bool {
    let values = labels.numbers();
    let is_small_and_whole = |value: &f64| value.fract() == 0.0 && (-1.0..=MOST_CODES as f64).contains(value);
    if !values.iter().flatten().all(is_small_and_whole) {
        return false;
    }
    let all = Vec::from_iter(values.iter().flatten().copied());
    let codes = distinct(&all);
    let [first, _, .., last] = codes[..] else { return false };
    let count = codes.len();
    first <= 1.0 && last - first < 1.25 * count as f64 && all.len() >= LABELS_PER_CODE * count
}

/// Whether labels that [`may_be_codes`] are the codes of classes, rather than grades.
pub fn are_codes_of_classes(data: &Dataset) -> bool {
    if data.schema.target.as_deref().is_some_and(names_classes) {
        return true;
    }
    let study = Study::new(data);
    let own =
        Vec::from_iter(study.tested_examples.iter().map(|&example| data.labels.number(example).unwrap_or_default()));
    let codes = distinct(&own);
    let inputs = study.inputs(&ColumnUse::default());
    let code = centred(&DMatrix::from_vec(own.len(), 1, own.clone())).normalize();
    let one_hot =
        centred(&DMatrix::from_fn(own.len(), codes.len(), |row, column| f64::from(own[row] == codes[column])));
    let other_contrasts = &one_hot - &code * (code.transpose() * &one_hot);
    let explained = |targets: &DMatrix<f64>| {
        1.0 - quick_model::residuals(&inputs, targets).norm_squared() / targets.norm_squared().max(1e-12)
    };
    explained(&other_contrasts) > LEAST_EXPLAINED.max(LEAST_SHARE_OF_CODE * explained(&code))
}
