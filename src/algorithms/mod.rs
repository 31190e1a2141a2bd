//! Numerical methods on matrices: PCA, k-means, ridge regression, nearest neighbours and the like.
//!
//! They know nothing of options, files, folds or saved models. A featurizer or a learner in `recipes` wraps them.

pub mod acquisition;
pub mod censored;
pub mod class_shares;
pub mod greedy_design;
pub mod improvement;
pub mod kernel_ridge;
pub mod kmeans;
pub mod linear;
pub mod logistic;
pub mod matrix;
pub mod neighbours;
pub mod pca;
pub mod pls;
pub mod prototypes;
pub mod quick_gp;
pub mod ridge;
pub mod shapley;
pub mod slips;
pub mod soft_labels;
pub mod stacking;
pub mod student;
pub mod surrogate;
pub mod term_matrix;
pub mod term_ridge;
pub mod trees;

/// A progress callback, which takes the steps done and their total. An error from it stops the work.
pub type OnProgress<'a> = dyn FnMut(usize, usize) -> crate::Result<()> + 'a;
