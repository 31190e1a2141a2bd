//! Trees, and predicting with them.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Node {
    /// An example goes to the node `left` if its feature is at most the threshold, and otherwise to the node after
    /// that.
    Split { feature: u32, threshold: f32, left: u32 },
    /// A range of the tree's entries.
    Leaf { first: u32, len: u32 },
}

impl Node {
    pub fn leaf(entries: Range<usize>) -> Self {
        Self::Leaf { first: entries.start as u32, len: entries.len() as u32 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree {
    /// The root is first, and children come after their parent.
    pub nodes: Vec<Node>,
    /// The leaves' outputs that are not 0, each with its index. A leaf has few classes, however many there are.
    pub entries: Vec<(u32, f32)>,
}

impl Tree {
    pub fn leaf_of(&self, features: &[f32]) -> &[(u32, f32)] {
        let mut node = 0;
        loop {
            match self.nodes[node] {
                Node::Split { feature, threshold, left } => {
                    node = left as usize + usize::from(features[feature as usize] > threshold)
                }
                Node::Leaf { first, len } => return &self.entries[first as usize..][..len as usize],
            }
        }
    }
}

/// Trees whose predictions are averaged.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    pub(super) trees: Vec<Tree>,
    pub outputs: usize,
}

impl Ensemble {
    /// The trees' mean outputs, `[examples, outputs]`, for examples of `width` features each; and for each example the
    /// variance among the trees, summed over the outputs.
    pub fn predict(&self, examples: &[f32], width: usize) -> [Vec<f64>; 2] {
        let count = examples.len() / width;
        let mut means = vec![0.0; count * self.outputs];
        let mut squares = vec![0.0; count];
        let share = 1.0 / self.trees.len() as f64;
        // One tree at a time stays in the cache.
        for tree in &self.trees {
            for ((features, means), square) in
                examples.chunks(width).zip(means.chunks_mut(self.outputs)).zip(&mut squares)
            {
                for &(output, value) in tree.leaf_of(features) {
                    means[output as usize] += share * f64::from(value);
                    *square += share * f64::from(value).powi(2);
                }
            }
        }
        let variance = |(square, means): (f64, &[f64])| (square - means.iter().map(|it| it * it).sum::<f64>()).max(0.0);
        let variances = squares.into_iter().zip(means.chunks(self.outputs)).map(variance).collect();
        [means, variances]
    }
}
