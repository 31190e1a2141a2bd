//! What a recipe may spend on a device.

use super::{Engine, Gpu};

/// The processor's memory is also the user's. Lavapipe has the same bound, so a run that was stored on it goes on
/// natively with the same plan.
const NATIVE_BUFFER_LEN: usize = 1 << 25;

/// A step keeps up to four of the largest buffers for its backward pass, and a Gaussian process about eight matrices.
/// Gradients, parameters and the rounding of sizes take the rest.
const BUFFERS_IN_MEMORY: u64 = 16;

/// The least memory that work is planned for. Smaller pieces would not hold one row of a wide table.
pub(crate) const LEAST_MEMORY_BYTES: u64 = 16 << 20;

/// What a recipe may plan for. It follows from the kind of device and the size of its memory, never from a timing or a
/// number of threads, so a seed gives the same model on a busy machine and on an idle one. Only running out of memory
/// lowers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    /// The most elements to put in one buffer, where work can be cut into smaller pieces.
    pub buffer_len: usize,
    /// The most that one buffer can hold at all, for work that the user has asked for and that cannot be cut.
    pub max_buffer_len: usize,
    /// Whether the device is fast enough to use the full image sizes and step counts, and still end within minutes.
    pub is_ample: bool,
}

impl Budget {
    /// The least memory that allows this budget.
    pub(super) fn memory_bytes(self) -> u64 {
        4 * self.buffer_len as u64 * BUFFERS_IN_MEMORY
    }
}

impl Gpu {
    pub(crate) fn budget(&self) -> Budget {
        let max_buffer_len = self.max_buffer_len();
        let (buffer_len, is_ample) = match self.0.engine {
            Engine::Native(_) => (max_buffer_len.min(NATIVE_BUFFER_LEN), false),
            Engine::Wgpu(_) => (max_buffer_len, !self.info().software),
        };
        let memory = self.planned_memory().unwrap_or(u64::MAX).max(LEAST_MEMORY_BYTES);
        let buffer_len = (buffer_len as u64).min(memory / 4 / BUFFERS_IN_MEMORY) as usize;
        Budget { buffer_len, max_buffer_len, is_ample }
    }
}
