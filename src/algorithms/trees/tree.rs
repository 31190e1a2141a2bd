//! One tree, and walking it from the root.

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
        while let Node::Split { feature, threshold, left } = self.nodes[node] {
            node = left as usize + usize::from(features[feature as usize] > threshold);
        }
        self.entries_of(node)
    }

    /// A split has none.
    #[inline]
    pub fn entries_of(&self, node: usize) -> &[(u32, f32)] {
        match self.nodes[node] {
            Node::Leaf { first, len } => &self.entries[first as usize..][..len as usize],
            Node::Split { .. } => &[],
        }
    }
}
