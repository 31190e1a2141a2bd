//! Learners, which fit the labels and give the members of a model.
//!
//! To add one, implement [`Learner`] in a file here and name it in `plan/`. `tests.rs` then runs on it too. Its
//! numerical method goes in `algorithms/`. If it predicts with something other than a linear layer, a GP or trees, that
//! is a new head in `model/`.
//!
//! | Files | Hold |
//! |---|---|
//! | `learner` | The trait |
//! | `fold_by_fold`, `on_rows`, `dual`, `side_by_side` | Ways to fit folds: on the host (features, rows or dot products), or on the device |
//! | `gp_halves` | A quicker way to fit a GP's folds, for many labels |
//! | `parts` | The terms, features and cells that a linear model can read together |
//! | `beside`, `log_scale` | Wrappers that give a learner its own features, or the target's logarithm |
//! | `length` | How many steps a classifier of images or texts takes |
//! | The others | One kind of learner each |

mod beside;
mod borrowing;
mod classifier;
mod dual;
mod fold_by_fold;
mod fold_networks;
mod gp;
mod gp_halves;
mod keywords;
mod labels_only;
mod learner;
mod length;
mod linear;
mod log_scale;
mod named;
mod on_rows;
mod parts;
mod pls;
mod row_spreading;
mod self_training;
mod side_by_side;
mod spreading;
#[cfg(test)]
mod tests;
mod trees;

pub(super) use beside::Beside;
pub(super) use borrowing::Borrowing;
pub(super) use classifier::{Classifier, ClassifierDefaults};
pub(super) use dual::Loss;
pub(super) use fold_networks::{DeepKernelStart, FoldNetworks};
pub(super) use gp::{Gp, GpVariant};
pub(super) use gp_halves::MOST_WITHOUT_HALVES;
pub(super) use keywords::Keywords;
pub(super) use labels_only::OnLabels;
pub(crate) use learner::{Learner, LearnerInput, TrainableEncoder};
pub(super) use length::Length;
pub(super) use linear::Linear;
pub(super) use log_scale::OnLogScale;
pub(super) use named::WithNames;
pub(super) use parts::Part;
pub(super) use pls::Pls;
pub(super) use row_spreading::RowSpreading;
pub(super) use self_training::SelfTraining;
pub(super) use side_by_side::most_exact_labels;
pub(super) use spreading::Spreading;
pub(super) use trees::{TreeMethod, Trees};
