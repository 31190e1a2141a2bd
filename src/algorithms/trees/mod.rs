//! Decision trees: random forests (Breiman), extremely randomised trees (Geurts and others), and gradient boosting
//! (Friedman).
//!
//! All three grow their trees by `grow.rs`, and give an [`Ensemble`], whose prediction is the mean of its trees'.

mod all_features;
mod arrays;
mod boosting;
mod ensemble;
mod export;
mod forest;
mod grow;
mod sorting;
mod split;
mod sweep;
mod targets;
#[cfg(test)]
mod tests;
mod tree;

pub use boosting::Boosting;
pub use ensemble::Ensemble;
pub use forest::Forest;
pub use split::Thresholds;
pub use targets::Targets;
