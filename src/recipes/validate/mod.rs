//! Cross-validation: which labels each fold holds out.

mod folds;

pub(super) use folds::Folds;
