//! Cross-validation, blending and calibration.

pub(crate) mod blend;
pub(crate) mod classes;
mod folds;
pub(crate) mod numbers;

pub(crate) use folds::Folds;
