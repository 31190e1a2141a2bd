//! An ensemble as ONNX's operator for trees.

use super::ensemble::Ensemble;
use super::tree::Node;
use crate::onnx::{Attribute, Value};

/// A node, with its tree's index and its own. A leaf's other fields are 0.
#[derive(Default)]
struct Row {
    tree: usize,
    node: usize,
    feature: usize,
    threshold: f32,
    children: [usize; 2],
}

/// What a leaf adds to one output.
struct Weight {
    tree: usize,
    node: usize,
    output: usize,
    value: f32,
}

impl Ensemble {
    /// Like [`Self::predict`], for `features` in single precision.
    pub fn export<'g>(&self, features: Value<'g>) -> [Value<'g>; 2] {
        let mut rows = Vec::new();
        let mut weights = Vec::new();
        for (tree, own) in self.trees.iter().enumerate() {
            for (node, &kind) in own.nodes.iter().enumerate() {
                match kind {
                    Node::Split { feature, threshold, left } => {
                        let children = [left as usize, left as usize + 1];
                        rows.push(Row { tree, node, feature: feature as usize, threshold, children });
                    }
                    Node::Leaf { first, len } => {
                        rows.push(Row { tree, node, ..Row::default() });
                        let entries = own.entries[first as usize..][..len as usize].iter();
                        // One more output sums the squares, which give the variance among the trees.
                        let squares = (self.outputs, entries.clone().map(|(_, value)| value * value).sum());
                        let all = entries.map(|&(output, value)| (output as usize, value)).chain([squares]);
                        weights.extend(all.map(|(output, value)| Weight { tree, node, output, value }));
                    }
                }
            }
        }
        let mode = |row: &Row| if row.children[0] == 0 { "LEAF" } else { "BRANCH_LEQ" };
        let attributes = vec![
            Attribute::of_int("n_targets", self.outputs as i64 + 1),
            Attribute::of_indices("nodes_treeids", rows.iter().map(|row| row.tree)),
            Attribute::of_indices("nodes_nodeids", rows.iter().map(|row| row.node)),
            Attribute::of_texts("nodes_modes", rows.iter().map(mode)),
            Attribute::of_indices("nodes_featureids", rows.iter().map(|row| row.feature)),
            Attribute::of_floats("nodes_values", rows.iter().map(|row| row.threshold)),
            Attribute::of_indices("nodes_truenodeids", rows.iter().map(|row| row.children[0])),
            Attribute::of_indices("nodes_falsenodeids", rows.iter().map(|row| row.children[1])),
            Attribute::of_indices("target_treeids", weights.iter().map(|weight| weight.tree)),
            Attribute::of_indices("target_nodeids", weights.iter().map(|weight| weight.node)),
            Attribute::of_indices("target_ids", weights.iter().map(|weight| weight.output)),
            Attribute::of_floats("target_weights", weights.iter().map(|weight| weight.value)),
        ];
        // With inputs in double precision, ONNX Runtime also adds the trees up in double precision.
        let sums = features.doubles().apply("TreeEnsembleRegressor", &[], attributes).doubles();
        let all = sums / self.trees.len() as f64;
        let means = all.columns(0..self.outputs);
        [means, (all.column(self.outputs) - means.square().sum(1)).max(0.0)]
    }
}
