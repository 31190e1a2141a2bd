//! An ensemble as arrays of floats, which is how models and checkpoints store it. `docs/formats.md` describes them.

use super::Ensemble;
use super::tree::{Node, Tree};
use crate::nn::{Array, Arrays};

/// `[trees, 2]`: how many nodes and entries each tree has.
const SIZES: &str = "trees.sizes";
/// `[nodes, 3]`: a split's feature, threshold and left child; or -1, and a leaf's first entry and its number of them.
const NODES: &str = "trees.nodes";
/// `[entries, 2]`: an output's index and its value.
const ENTRIES: &str = "trees.entries";

impl Ensemble {
    /// Indices count within a tree, so they are far below 2^24, up to which floats are exact.
    pub fn to_arrays(&self) -> Arrays {
        let sizes = self.trees.iter().map(|tree| [tree.nodes.len() as f32, tree.entries.len() as f32]);
        let nodes = self.trees.iter().flat_map(|tree| &tree.nodes).map(|node| match *node {
            Node::Split { feature, threshold, left } => [feature as f32, threshold, left as f32],
            Node::Leaf { first, len } => [-1.0, first as f32, len as f32],
        });
        let entries = self.trees.iter().flat_map(|tree| &tree.entries).map(|&(output, value)| [output as f32, value]);
        [(SIZES.into(), array(sizes)), (NODES.into(), array(nodes)), (ENTRIES.into(), array(entries))].into()
    }

    /// `None` unless the arrays hold trees that can be walked to their ends, for examples of this `width`.
    pub fn from_arrays(arrays: &Arrays, width: usize, outputs: usize) -> Option<Self> {
        let mut nodes = arrays.get(NODES)?.values.as_chunks().0;
        let mut entries = arrays.get(ENTRIES)?.values.as_chunks().0;
        let tree = |&[node_count, entry_count]: &[f32; 2]| {
            let nodes = nodes.split_off(..node_count as usize)?;
            let entries = entries.split_off(..entry_count as usize)?;
            let node = |(index, &[feature, middle, last]): (usize, &[f32; 3])| {
                let (first, last) = (middle as u32, last as u32);
                if feature < 0.0 {
                    let fits = first as usize + last as usize <= entries.len();
                    return fits.then_some(Node::Leaf { first, len: last });
                }
                let fits = (feature as usize) < width && (index + 1..nodes.len() - 1).contains(&(last as usize));
                fits.then_some(Node::Split { feature: feature as u32, threshold: middle, left: last })
            };
            let entry = |&[output, value]: &[f32; 2]| ((output as usize) < outputs).then_some((output as u32, value));
            let nodes: Vec<_> = nodes.iter().enumerate().map(node).collect::<Option<_>>()?;
            (!nodes.is_empty()).then_some(Tree { nodes, entries: entries.iter().map(entry).collect::<Option<_>>()? })
        };
        let trees: Vec<_> = arrays.get(SIZES)?.values.as_chunks().0.iter().map(tree).collect::<Option<_>>()?;
        (!trees.is_empty() && width > 0).then(|| Self::new(trees, outputs))
    }
}

fn array<const N: usize>(rows: impl Iterator<Item = [f32; N]>) -> Array {
    let values = Vec::from_iter(rows.flatten());
    Array { shape: vec![values.len() / N, N], values }
}
