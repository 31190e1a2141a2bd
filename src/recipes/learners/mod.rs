//! Learners, which fit the labels and give the members of a model.
//!
//! To add one, implement [`Learner`] in a file here and name it in `plan/`. `tests.rs` then runs on it too. Its numerical
//! method goes in `algorithms/`. If it predicts with something other than a linear layer or a GP, that is a new head in
//! `model/`.
//!
//! | Files | Hold |
//! |---|---|
//! | `learner` | The trait |
//! | `fold_by_fold`, `side_by_side` | Two ways to fit the folds: in turn on the host, or as one batch on the device |
//! | `beside` | A wrapper that gives a learner other features than the plan's |
//! | The others | One kind of learner each |

mod beside;
mod classifier;
mod fold_by_fold;
mod fold_networks;
mod gp;
mod labels_only;
mod learner;
mod self_training;
mod side_by_side;
mod spreading;
#[cfg(test)]
mod tests;

pub(super) use beside::Beside;
pub(super) use classifier::{Classifier, ClassifierDefaults};
pub(super) use fold_networks::{FoldNetworks, SsdklStart};
pub(super) use gp::Gp;
pub(super) use labels_only::{LogisticOnFeatures, LogisticOnTerms};
pub(super) use learner::{Input, Learner, TrainableEncoder};
pub(super) use self_training::SelfTraining;
pub(super) use spreading::Spreading;
