//! Predicting many examples with a small tree, in vectors.
//!
//! Walking from the root makes each example wait for one comparison after another, and no two take the same path. A sweep
//! instead makes every split for all examples, from the leaves up: each split keeps one of its children's values. That is
//! more comparisons, but no lane ever needs another node than its neighbours.

use super::tree::{Node, Tree};
use crate::kernels::simd::{MAX_LANES, Vector};

/// Up to this many splits for each lane of a vector, a sweep is faster than a walk.
const MOST_SPLITS_PER_LANE: usize = 100;
/// The examples that a sweep takes at once with the widest vectors. With any other, a part of them.
pub(super) const GROUP: usize = MOST_ABREAST * MAX_LANES;
const MOST_ABREAST: usize = 16;

/// A value for each example of a group. A vector that straddles two cache lines takes twice as long to load.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct OfGroup<T>(pub [T; GROUP]);

impl<T: From<f32> + Copy> OfGroup<T> {
    pub fn zeros() -> Self {
        Self([T::from(0.0); GROUP])
    }
}

/// A tree's splits, each after those below it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sweep {
    splits: Vec<Split>,
    /// The only output that the tree's leaves have. If there is none such, a leaf's value is the index of its node.
    pub output: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Split {
    feature: u32,
    threshold: f32,
    /// The value of each child that is a leaf. The value of any other child is that of an earlier split.
    children: [Option<f32>; 2],
}

impl Sweep {
    /// `None` for a tree that has too many splits, or none.
    pub fn of(tree: &Tree) -> Option<Self> {
        let first_output = tree.entries.first().map_or(0, |entry| entry.0);
        let output = tree.entries.iter().all(|entry| entry.0 == first_output).then_some(first_output as usize);
        let leaf_value = |node: usize| match (tree.nodes[node], output) {
            (Node::Split { .. }, _) => None,
            (Node::Leaf { .. }, None) => Some(node as f32),
            (Node::Leaf { .. }, Some(_)) => Some(tree.entries_of(node).first().map_or(0.0, |entry| entry.1)),
        };
        let mut splits = Vec::new();
        let mut open = vec![0];
        while let Some(node) = open.pop() {
            let Node::Split { feature, threshold, left } = tree.nodes[node] else { continue };
            if splits.len() == MOST_SPLITS_PER_LANE * MAX_LANES {
                return None;
            }
            let children = [left as usize, left as usize + 1];
            splits.push(Split { feature, threshold, children: children.map(leaf_value) });
            open.extend(children);
        }
        splits.reverse();
        (!splits.is_empty()).then_some(Self { splits, output })
    }

    pub fn pays_with<V: Vector>(&self) -> bool {
        self.splits.len() <= MOST_SPLITS_PER_LANE * V::LANES
    }

    /// The value of each example's leaf. `features` has all examples' values of each feature. `stack` is working space.
    #[inline(always)]
    pub fn run<V: Vector>(&self, features: &[OfGroup<f32>], stack: &mut Vec<OfGroup<f32>>, values: &mut OfGroup<f32>) {
        // The latest split's values stay in half of the registers.
        let abreast = (V::REGISTERS / 2).min(MOST_ABREAST);
        let len = abreast * V::LANES;
        for first in (0..GROUP / len).map(|part| part * len) {
            let mut latest = [V::zero(); MOST_ABREAST];
            let mut depth = 0;
            for &Split { feature, threshold, children } in &self.splits {
                let cells = &features[feature as usize].0[first..][..len];
                let threshold = V::splat(threshold);
                // Each arm has its own loop, so that no loop has a branch in it.
                macro_rules! choose {
                    (|$index:ident| $left:expr, $right:expr) => {
                        for $index in 0..abreast {
                            latest[$index] = threshold.if_below(V::load(&cells[$index * V::LANES..]), $right, $left);
                        }
                    };
                }
                match children {
                    [Some(left), Some(right)] => {
                        if depth == stack.len() {
                            stack.push(OfGroup::zeros());
                        }
                        let saved = &mut stack[depth].0;
                        for (index, value) in latest[..abreast].iter().enumerate() {
                            value.store(&mut saved[index * V::LANES..]);
                        }
                        depth += 1;
                        choose!(|index| V::splat(left), V::splat(right));
                    }
                    [Some(left), None] => choose!(|index| V::splat(left), latest[index]),
                    [None, Some(right)] => choose!(|index| latest[index], V::splat(right)),
                    [None, None] => {
                        depth -= 1;
                        let saved = &stack[depth].0;
                        choose!(|index| V::load(&saved[index * V::LANES..]), latest[index]);
                    }
                }
            }
            for (index, value) in latest[..abreast].iter().enumerate() {
                value.store(&mut values.0[first + index * V::LANES..]);
            }
        }
    }
}
