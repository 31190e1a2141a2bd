//! Idle buffers, kept by size so that a warm step creates none.

use std::collections::{BTreeMap, HashMap};

/// A whole wgpu buffer. Two tensors never share one by accident: a dispatch cannot bind one buffer both
/// for reading and for writing, even in disjoint ranges.
#[derive(Clone)]
pub(super) struct Block {
    pub id: usize,
    pub raw: wgpu::Buffer,
}

#[derive(Default)]
pub(super) struct Pool {
    idle: HashMap<u64, BTreeMap<usize, wgpu::Buffer>>,
}

impl Pool {
    /// Takes the oldest idle block of this size. A step that repeats thus gets the same blocks in the same
    /// order, whatever order they came back in, and finds its bind groups in the cache.
    pub fn take(&mut self, size: u64) -> Option<Block> {
        self.idle.get_mut(&size)?.pop_first().map(|(id, raw)| Block { id, raw })
    }

    pub fn give_back(&mut self, block: Block) {
        self.idle.entry(block.raw.size()).or_default().insert(block.id, block.raw);
    }

    pub fn clear(&mut self) {
        self.idle.clear();
    }
}

/// Rounds up to one of four sizes per power of two, so that similar shapes share blocks and waste at most a fifth.
pub(super) fn size_class(bytes: u64) -> u64 {
    bytes.max(256).next_multiple_of((bytes.max(256).next_power_of_two() / 8).max(256))
}
