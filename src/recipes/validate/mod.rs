//! The one cross-validation, and what follows from it: which labels each fold holds out, predicting them, blending
//! several learners, and calibrating and scoring the result on its held-out predictions.
//!
//! Rules for which examples must share a fold go in `clusters.rs`.

mod baselines;
mod blend;
pub(crate) mod calibrated;
mod candidates;
mod classes;
mod clusters;
mod folds;
mod later;
mod numbers;
mod stacked;
mod tags;
mod validated;
mod warnings;
mod weights;

pub(super) use blend::Blend;
pub(super) use clusters::{clusters_in, clusters_of};
pub(super) use folds::{Balance, Folds, Split, Validation};
pub(crate) use validated::Validated;
pub(super) use warnings::warn_of_rare_tags;
