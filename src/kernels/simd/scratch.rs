//! Working space for a job, which each thread keeps from one kernel to the next.

use std::cell::RefCell;

use crate::gpu::HostMemory;

thread_local! {
    static IDLE: RefCell<Vec<HostMemory>> = const { RefCell::new(Vec::new()) };
}

/// Memory that is likely to be in this thread's cache already. It goes back when dropped.
pub(crate) struct Scratch(HostMemory);

impl Scratch {
    pub fn take() -> Self {
        Self(IDLE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }

    /// Room for `len` values, which hold whatever was left there.
    pub fn room(&mut self, len: usize) -> &mut [f32] {
        self.0.reserve(len)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        IDLE.with_borrow_mut(|idle| idle.push(std::mem::take(&mut self.0)));
    }
}
