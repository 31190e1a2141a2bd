//! Forests: deep trees that are grown independently.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::grow::{Features, Growth, grow};
use super::split::Thresholds;
use super::{Ensemble, Targets};
use crate::Key;
use crate::algorithms::matrix::Matrix;
use crate::parallel;

/// A node with less than this share of the examples is not split. That bounds a forest's size, and changes nothing
/// below 6,000 examples.
const LEAST_SHARE_TO_SPLIT: f64 = 1.0 / 2000.0;
/// A one-hot category can be split one level at a time, which would take long.
const MOST_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Forest {
    pub trees: usize,
    /// With all thresholds it is a random forest, and each tree gets a bootstrap sample of the examples. With random
    /// thresholds the trees are extremely randomised, and each gets all examples.
    pub thresholds: Thresholds,
    pub features_tried: usize,
}

impl Forest {
    /// `features` has a column for each example.
    pub fn fit(self, features: &Matrix, targets: Targets, key: Key) -> Ensemble {
        let Self { trees, thresholds, features_tried } = self;
        let both_ways = &Features::new(features);
        let count = features.ncols() as u32;
        let fewest_to_split = ((LEAST_SHARE_TO_SPLIT * f64::from(count)) as usize).max(2);
        let growth = Growth { thresholds, features_tried, fewest_to_split, fewest_in_leaf: 1, most_depth: MOST_DEPTH };
        let tree = |index: usize| {
            let rng = &mut key.at(index).rng();
            let mut examples = Vec::from_iter(0..count);
            match thresholds {
                Thresholds::All => examples.fill_with(|| rng.random_range(0..count)),
                Thresholds::Random => examples.shuffle(rng),
            }
            grow(both_ways, targets, examples, growth, rng)
        };
        Ensemble::new(parallel::map_indices(trees, tree), targets.outputs())
    }
}
