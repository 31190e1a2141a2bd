//! Idle buffers, kept by size so that a warm step creates none.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::HostMemory;

/// A whole allocation. Two tensors never share one by accident: a kernel cannot use one both for reading and for
/// writing, even in disjoint ranges.
#[derive(Clone)]
pub(super) struct Block {
    pub id: usize,
    pub bytes: u64,
    pub memory: Memory,
}

#[derive(Clone)]
pub(super) enum Memory {
    Device(wgpu::Buffer),
    Host(Rc<RefCell<HostMemory>>),
}

#[derive(Default)]
pub(super) struct BufferPool {
    /// By size, with the next to be taken at the end.
    idle: BTreeMap<u64, Vec<Block>>,
}

impl BufferPool {
    pub fn take(&mut self, bytes: u64) -> Option<Block> {
        self.idle.get_mut(&bytes)?.pop()
    }

    pub fn give_back(&mut self, block: Block) {
        let idle = self.idle.entry(block.bytes).or_default();
        let place = match block.memory {
            // The oldest goes out first. A step that repeats thus gets the same blocks in the same order, whatever
            // order they came back in, and finds its bind groups in the cache.
            Memory::Device(_) => idle.partition_point(|other| other.id > block.id),
            // The one that was used last goes out first, while it is still in the processor's cache.
            Memory::Host(_) => idle.len(),
        };
        idle.insert(place, block);
    }

    pub fn idle_bytes(&self) -> u64 {
        self.idle.iter().map(|(bytes, blocks)| bytes * blocks.len() as u64).sum()
    }

    pub fn clear(&mut self) {
        self.idle.clear();
    }
}

/// Rounds up to one of four sizes per power of two, so that similar shapes share blocks and waste at most a fifth.
pub(super) fn size_class(bytes: u64) -> u64 {
    bytes.max(256).next_multiple_of((bytes.max(256).next_power_of_two() / 8).max(256))
}
