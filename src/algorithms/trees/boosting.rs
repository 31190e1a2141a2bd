//! Gradient boosting: shallow trees, each fitted to the errors of the earlier trees.

use rand::seq::IndexedRandom;

use super::grow::{Features, Growth, grow};
use super::split::Thresholds;
use super::{Ensemble, Targets};
use crate::algorithms::matrix::Matrix;
use crate::algorithms::soft_labels::softmax;
use crate::parallel;
use crate::{Key, Result};

/// Each tree is fitted to a random sample of the examples: this share of them, up to this many.
const SAMPLED_SHARE: f64 = 0.65;
const MOST_SAMPLED: usize = 8192;
const FEWEST_IN_LEAF: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Boosting {
    pub rounds: usize,
    /// What each tree's outputs are multiplied by.
    pub rate: f32,
    pub depth: usize,
    pub thresholds: Thresholds,
    pub features_tried: usize,
}

impl Boosting {
    /// `features` has a column for each example. For classes, each round adds a tree for each
    /// class, and the outputs are logits. `keep_going` is called once in each round.
    pub fn fit(
        self,
        features: &Matrix,
        targets: Targets,
        key: Key,
        keep_going: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Ensemble> {
        let Self { rounds, rate, depth, thresholds, features_tried } = self;
        let growth = Growth {
            thresholds,
            features_tried,
            fewest_to_split: 2,
            fewest_in_leaf: FEWEST_IN_LEAF,
            most_depth: depth,
        };
        let count = features.ncols();
        let outputs = targets.outputs();
        let both_ways = &Features::new(features);
        let all = Vec::from_iter(0..count as u32);
        let sampled = ((SAMPLED_SHARE * count as f64).ceil() as usize).min(MOST_SAMPLED);
        let truths = targets.to_matrix(count);
        let mut scores = &truths * 0.0;
        let mut trees = Vec::new();
        for round in 0..rounds {
            keep_going()?;
            let errors = match targets {
                Targets::Numbers(_) | Targets::Tags(..) => &truths - &scores,
                Targets::Classes(..) => &truths - softmax(&scores, 1.0),
            };
            let tree_for = |output: usize| {
                let rng = &mut key.at(round).at(output).rng();
                let errors = errors.row(output).transpose();
                let examples = all.sample(rng, sampled).copied().collect();
                let tree = grow(both_ways, Targets::Numbers(errors.as_slice()), examples, growth, rng);
                let step = |example: &[f32]| tree.leaf_of(example).first().map_or(0.0, |(_, error)| rate * error);
                let of_job = |examples: &[f32]| examples.chunks(features.nrows()).map(step).collect();
                let steps = parallel::flat_map_chunks(features.as_slice(), 4096 * features.nrows(), of_job);
                (tree, steps)
            };
            let grown = parallel::map_indices(outputs, tree_for);
            for (output, (mut tree, steps)) in grown.into_iter().enumerate() {
                scores.row_mut(output).iter_mut().zip(steps).for_each(|(score, step)| *score += step);
                // An ensemble takes the mean of its trees, where boosting wants their sum.
                let factor = rate * (rounds * outputs) as f32;
                tree.entries.iter_mut().for_each(|entry| *entry = (output as u32, factor * entry.1));
                trees.push(tree);
            }
        }
        Ok(Ensemble::new(trees, outputs))
    }
}
