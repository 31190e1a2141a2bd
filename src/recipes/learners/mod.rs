//! Ways to learn from labels.

pub(crate) mod classifier;
pub(crate) mod fold_networks;
pub(crate) mod gp;
pub(crate) mod linear;
pub(crate) mod self_training;
pub(crate) mod side_by_side;
pub(crate) mod spreading;
