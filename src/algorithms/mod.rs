//! Numerical methods that know nothing of options or files.

pub(crate) mod class_shares;
pub(crate) mod neighbours;
pub(crate) mod pca;
pub(crate) mod ridge;
pub(crate) mod term_matrix;
