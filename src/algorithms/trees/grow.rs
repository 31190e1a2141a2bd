//! Growing one tree, by the splits that most lower the squared error. For one-hot classes that is Gini's impurity.

use std::ops::Range;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::ensemble::{Node, Tree};
use crate::algorithms::matrix::Matrix;

/// A split is chosen by at most this many of its node's examples. More would hardly change it.
const MOST_JUDGING: usize = 1024;

/// What each example should be predicted as.
#[derive(Clone, Copy)]
pub enum Targets<'a> {
    Numbers(&'a [f32]),
    /// The class of each example, and the number of classes.
    Classes(&'a [u32], usize),
    /// The tags of each example, and the number of tags.
    Tags(&'a [&'a [u32]], usize),
}

impl<'a> Targets<'a> {
    pub(super) fn outputs(self) -> usize {
        match self {
            Self::Numbers(_) => 1,
            Self::Classes(_, count) | Self::Tags(_, count) => count,
        }
    }

    /// The outputs that are not 0 for this example, and the value that they share.
    fn of(self, example: u32) -> (&'a [u32], f64) {
        match self {
            Self::Numbers(values) => (&[0], values[example as usize].into()),
            Self::Classes(classes, _) => (std::slice::from_ref(&classes[example as usize]), 1.0),
            Self::Tags(sets, _) => (sets[example as usize], 1.0),
        }
    }

    /// Calls `visit` with each of those outputs and its value.
    #[inline(always)]
    fn each_of(self, example: u32, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Numbers(values) => visit(0, values[example as usize].into()),
            Self::Classes(classes, _) => visit(classes[example as usize] as usize, 1.0),
            Self::Tags(sets, _) => sets[example as usize].iter().for_each(|&tag| visit(tag as usize, 1.0)),
        }
    }

    /// All outputs, with a column for each of the first `count` examples.
    pub fn to_matrix(self, count: usize) -> Matrix {
        let mut all = Matrix::zeros(self.outputs(), count);
        (0..count)
            .for_each(|example| self.each_of(example as u32, |output, value| all[(output, example)] = value as f32));
        all
    }
}

/// Which thresholds of a feature a split tries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thresholds {
    All,
    /// One, drawn between the feature's least and greatest value. The mean of many such trees is smooth.
    Random,
}

#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub thresholds: Thresholds,
    /// How many features a split chooses among, not counting those that are constant in its node.
    pub features_tried: usize,
    pub fewest_to_split: usize,
    pub fewest_in_leaf: usize,
    pub most_depth: usize,
}

/// A tree for these `examples`, which may repeat and should be in random order. `by_feature` has a column for each
/// feature.
pub(super) fn grow(
    by_feature: &Matrix,
    targets: Targets,
    mut examples: Vec<u32>,
    growth: Growth,
    rng: &mut ChaCha8Rng,
) -> Tree {
    let mut search = Search {
        by_feature,
        targets,
        growth,
        rng,
        features: (0..by_feature.ncols()).collect(),
        totals: vec![0.0; targets.outputs()],
        left: vec![0.0; targets.outputs()],
        cells: Vec::new(),
    };
    let mut tree = Tree { nodes: vec![Node::leaf(0..0)], entries: Vec::new() };
    let mut open: Vec<(usize, Range<usize>, usize)> = vec![(0, 0..examples.len(), 0)];
    let mut right = Vec::new();
    while let Some((node, range, depth)) = open.pop() {
        let own = &mut examples[range.clone()];
        let may_split = depth < growth.most_depth && own.len() >= growth.fewest_to_split;
        let Some((feature, threshold)) = may_split.then(|| search.best_split(own)).flatten() else {
            search.add_up(own);
            let first = tree.entries.len();
            let means = search.totals.iter().map(|total| (total / own.len() as f64) as f32);
            tree.entries.extend((0..).zip(means).filter(|&(_, mean)| mean != 0.0));
            tree.nodes[node] = Node::leaf(first..tree.entries.len());
            continue;
        };
        // Both sides keep their random order, so that their first examples are a fair sample.
        let values = column(by_feature, feature);
        let mut left_len = 0;
        for i in 0..own.len() {
            if values[own[i] as usize] <= threshold {
                own[left_len] = own[i];
                left_len += 1;
            } else {
                right.push(own[i]);
            }
        }
        own[left_len..].copy_from_slice(&right);
        right.clear();
        let left = tree.nodes.len();
        let middle = range.start + left_len;
        tree.nodes[node] = Node::Split { feature: feature as u32, threshold, left: left as u32 };
        tree.nodes.extend([Node::leaf(0..0); 2]);
        open.extend([(left + 1, middle..range.end, depth + 1), (left, range.start..middle, depth + 1)]);
    }
    tree
}

fn column(matrix: &Matrix, index: usize) -> &[f32] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

/// The search for splits, with its working memory.
struct Search<'a> {
    by_feature: &'a Matrix,
    targets: Targets<'a>,
    growth: Growth,
    rng: &'a mut ChaCha8Rng,
    /// All features, shuffled as far as they have been drawn.
    features: Vec<usize>,
    /// Each output's sum over the node's examples, and over those left of a threshold.
    totals: Vec<f64>,
    left: Vec<f64>,
    /// One feature's value in each of the node's examples.
    cells: Vec<(f32, u32)>,
}

impl Search<'_> {
    fn add_up(&mut self, examples: &[u32]) {
        self.totals.fill(0.0);
        examples.iter().for_each(|&it| self.targets.each_of(it, |output, value| self.totals[output] += value));
    }

    /// The feature and the threshold, unless the examples are all alike.
    fn best_split(&mut self, examples: &[u32]) -> Option<(usize, f32)> {
        let sample = &examples[..examples.len().min(MOST_JUDGING)];
        let varies = |examples: &[u32]| examples.iter().any(|&it| self.targets.of(it) != self.targets.of(examples[0]));
        // A rare class may be absent from the sample.
        let examples = [sample, examples].into_iter().find(|examples| varies(examples))?;
        self.add_up(examples);
        let mut best = None::<(f64, usize, f32)>;
        let mut tried = 0;
        for drawn in 0..self.features.len() {
            let other = self.rng.random_range(drawn..self.features.len());
            self.features.swap(drawn, other);
            let feature = self.features[drawn];
            let values = column(self.by_feature, feature);
            self.cells.clear();
            self.cells.extend(examples.iter().map(|&example| (values[example as usize], example)));
            self.left.fill(0.0);
            let found = match self.growth.thresholds {
                Thresholds::All => self.best_threshold(),
                Thresholds::Random => self.random_threshold(),
            };
            let Some((explained, threshold)) = found else { continue };
            if best.is_none_or(|(most, ..)| explained > most) {
                best = Some((explained, feature, threshold));
            }
            tried += 1;
            if tried == self.growth.features_tried {
                break;
            }
        }
        best.map(|(_, feature, threshold)| (feature, threshold))
    }

    /// The sum of squares that the means of two sides explain, from the sums of their squared totals.
    fn explained(&self, left_count: usize, [left, right]: [f64; 2]) -> Option<f64> {
        let right_count = self.cells.len() - left_count;
        let is_allowed = left_count.min(right_count) >= self.growth.fewest_in_leaf;
        is_allowed.then(|| left / left_count as f64 + right / right_count as f64)
    }

    fn best_threshold(&mut self) -> Option<(f64, f32)> {
        self.cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut squares = [0.0, self.totals.iter().map(|total| total * total).sum()];
        let mut best = None::<(f64, f32)>;
        for i in 1..self.cells.len() {
            let (below, example) = self.cells[i - 1];
            let (above, _) = self.cells[i];
            self.targets.each_of(example, |output, value| {
                squares[0] += value * (2.0 * self.left[output] + value);
                squares[1] -= value * (2.0 * (self.totals[output] - self.left[output]) - value);
                self.left[output] += value;
            });
            if let Some(explained) = self.explained(i, squares).filter(|_| below < above)
                && best.is_none_or(|(most, _)| explained > most)
            {
                // The middle of two neighbouring floats may round to the upper one.
                best = Some((explained, below.midpoint(above).min(above.next_down())));
            }
        }
        best
    }

    fn random_threshold(&mut self) -> Option<(f64, f32)> {
        let [least, most] =
            self.cells.iter().fold([f32::MAX, f32::MIN], |[least, most], cell| [least.min(cell.0), most.max(cell.0)]);
        let threshold = (least < most).then(|| least + self.rng.random::<f32>() * (most - least))?;
        let mut left_count = 0;
        for &(cell, example) in &self.cells {
            // A branch here would be mispredicted half of the time.
            let is_left = cell <= threshold;
            self.targets.each_of(example, |output, value| self.left[output] += f64::from(is_left) * value);
            left_count += usize::from(is_left);
        }
        let sides = self.left.iter().zip(&self.totals).map(|(left, total)| [left * left, (total - left).powi(2)]);
        let squares = sides.fold([0.0; 2], |sum, side| [sum[0] + side[0], sum[1] + side[1]]);
        Some((self.explained(left_count, squares)?, threshold))
    }
}
