//! What every search for a split is given.

use super::Targets;

/// Which thresholds of a feature a split tries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thresholds {
    All,
    /// One, drawn between the feature's least and greatest value. The mean of many such trees is smooth.
    Random,
}

/// The examples that a split is chosen by.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub examples: &'a [u32],
    pub targets: Targets<'a>,
    /// Each output's sum over the examples.
    pub totals: &'a [f64],
    pub fewest_in_leaf: usize,
}
