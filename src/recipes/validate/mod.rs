//! The one cross-validation: which labels each fold holds out, running a learner on the folds, blending several
//! learners, and calibrating and scoring the result on its held-out predictions.
//!
//! Rules for which examples must share a fold go in `folds.rs`.

mod blend;
mod classes;
mod cross_validation;
mod folds;
mod numbers;

pub(super) use blend::Blend;
pub(super) use classes::HeldOutClasses;
pub(super) use cross_validation::{Validated, cross_validate};
pub(super) use folds::{Folds, Validation};
pub(super) use numbers::HeldOutNumbers;
