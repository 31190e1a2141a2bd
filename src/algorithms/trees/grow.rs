//! Growing one tree, by the splits that most lower the squared error. For one-hot classes that is Gini's impurity.

use std::ops::Range;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Targets;
use super::all_features::AllFeatures;
use super::sorting::Sorting;
use super::split::{Sample, Thresholds};
use super::tree::{Node, Tree};
use crate::algorithms::matrix::Matrix;
use crate::kernels::simd::MAX_LANES;

/// A split is chosen by at most this many of its node's examples. More would hardly change it.
const MOST_JUDGING: usize = 1024;
/// Sorting one value of a feature takes about as long as this many comparisons of vectors.
const SORTING_COST: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub thresholds: Thresholds,
    /// How many features a split chooses among, not counting those that are constant in its node.
    pub features_tried: usize,
    pub fewest_to_split: usize,
    pub fewest_in_leaf: usize,
    pub most_depth: usize,
}

/// The examples' features in both layouts.
pub(super) struct Features<'a> {
    /// A column for each example.
    pub by_example: &'a Matrix,
    by_feature: Matrix,
}

impl<'a> Features<'a> {
    pub fn new(by_example: &'a Matrix) -> Self {
        Self { by_example, by_feature: by_example.transpose() }
    }

    fn values_of(&self, feature: usize) -> &[f32] {
        let count = self.by_feature.nrows();
        &self.by_feature.as_slice()[feature * count..][..count]
    }
}

/// A tree for these `examples`, which may repeat and should be in random order.
pub(super) fn grow(
    features: &Features,
    targets: Targets,
    mut examples: Vec<u32>,
    growth: Growth,
    rng: &mut ChaCha8Rng,
) -> Tree {
    let mut search = Search {
        features,
        targets,
        growth,
        rng,
        order: (0..features.by_example.nrows()).collect(),
        totals: vec![0.0; targets.outputs()],
        all_features: AllFeatures::default(),
        sorting: Sorting::default(),
    };
    let mut tree = Tree { nodes: vec![Node::leaf(0..0)], entries: Vec::new() };
    let mut open: Vec<(usize, Range<usize>, usize)> = vec![(0, 0..examples.len(), 0)];
    let mut right = vec![0; examples.len()];
    while let Some((node, range, depth)) = open.pop() {
        let own = &mut examples[range.clone()];
        let may_split = depth < growth.most_depth && own.len() >= growth.fewest_to_split.max(2 * growth.fewest_in_leaf);
        let Some((feature, threshold)) = may_split.then(|| search.best_split(own)).flatten() else {
            search.add_up(own);
            let first = tree.entries.len();
            let means = search.totals.iter().map(|total| (total / own.len() as f64) as f32);
            tree.entries.extend((0..).zip(means).filter(|&(_, mean)| mean != 0.0));
            tree.nodes[node] = Node::leaf(first..tree.entries.len());
            continue;
        };
        // Both sides keep their random order, so that their first examples are a fair sample. Each example is written to
        // both, as a branch would be mispredicted half of the time.
        let values = features.values_of(feature);
        let mut left_len = 0;
        for i in 0..own.len() {
            let example = own[i];
            own[left_len] = example;
            right[i - left_len] = example;
            left_len += usize::from(values[example as usize] <= threshold);
        }
        own[left_len..].copy_from_slice(&right[..range.len() - left_len]);
        let left = tree.nodes.len();
        let middle = range.start + left_len;
        tree.nodes[node] = Node::Split { feature: feature as u32, threshold, left: left as u32 };
        tree.nodes.extend([Node::leaf(0..0); 2]);
        open.extend([(left + 1, middle..range.end, depth + 1), (left, range.start..middle, depth + 1)]);
    }
    tree
}

/// The search for splits, with its working memory.
struct Search<'a> {
    features: &'a Features<'a>,
    targets: Targets<'a>,
    growth: Growth,
    rng: &'a mut ChaCha8Rng,
    /// All features, shuffled as far as they have been drawn.
    order: Vec<usize>,
    totals: Vec<f64>,
    all_features: AllFeatures,
    sorting: Sorting,
}

impl Search<'_> {
    fn add_up(&mut self, examples: &[u32]) {
        self.totals.fill(0.0);
        match self.targets {
            Targets::Numbers(values) => {
                self.totals[0] = examples.iter().map(|&it| f64::from(values[it as usize])).sum()
            }
            Targets::Classes(..) | Targets::Tags(..) => {
                examples.iter().for_each(|&it| self.targets.each_of(it, |output, value| self.totals[output] += value))
            }
        }
    }

    /// The feature and the threshold, unless the examples are all alike.
    fn best_split(&mut self, examples: &[u32]) -> Option<(usize, f32)> {
        let Growth { thresholds, features_tried, fewest_in_leaf, .. } = self.growth;
        let sample = &examples[..examples.len().min(MOST_JUDGING)];
        let varies = |examples: &[u32]| examples.iter().any(|&it| self.targets.of(it) != self.targets.of(examples[0]));
        // A rare class may be absent from the sample.
        let examples = [sample, examples].into_iter().find(|examples| varies(examples))?;
        self.add_up(examples);
        let sample = Sample { examples, targets: self.targets, totals: &self.totals, fewest_in_leaf };

        let width = self.order.len();
        let is_small = examples.len() * width.div_ceil(MAX_LANES) <= SORTING_COST * features_tried.min(width);
        let sorts = thresholds == Thresholds::All && !(is_small && matches!(self.targets, Targets::Numbers(_)));
        if !sorts {
            self.all_features.search(self.features.by_example, sample, thresholds, self.rng);
        }
        let mut best = None::<(f64, usize, f32)>;
        let mut tried = 0;
        for drawn in 0..width {
            self.order.swap(drawn, self.rng.random_range(drawn as u32..width as u32) as usize);
            let feature = self.order[drawn];
            let found = match sorts {
                true => self.sorting.best_threshold(self.features.values_of(feature), sample),
                false => self.all_features.found(feature),
            };
            let Some((gain, threshold)) = found else { continue };
            if best.is_none_or(|(most, ..)| gain > most) {
                best = Some((gain, feature, threshold));
            }
            tried += 1;
            if tried == features_tried {
                break;
            }
        }
        let (_, feature, threshold) = best?;
        Some(match thresholds {
            Thresholds::All => (feature, middle_of_gap(self.features.values_of(feature), examples, threshold)),
            Thresholds::Random => (feature, threshold),
        })
    }
}

/// The middle between a value, `below`, and the next greater value of the `examples`.
fn middle_of_gap(values: &[f32], examples: &[u32], below: f32) -> f32 {
    let values = examples.iter().map(|&example| values[example as usize]);
    let above = values.map(|value| if value > below { value } else { f32::MAX }).fold(f32::MAX, f32::min);
    // The middle of two neighbouring floats may round to the upper one.
    below.midpoint(above).min(above.next_down())
}
