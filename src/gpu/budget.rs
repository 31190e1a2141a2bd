//! What a recipe may spend on a device.

use super::{AdapterInfo, Gpu};

/// The memory of the processor, and of most integrated GPUs, is also the user's. Lavapipe has the same bound, so a run that
/// was stored on it goes on natively with the same plan.
const MODEST_BUFFER_LEN: usize = 1 << 25;

/// Cards with less memory, like the GeForce GT 1030 and MX150, are no faster than an integrated GPU.
const LEAST_POWERFUL_BYTES: u64 = 3 << 30;
/// Parts of the names of the GPUs that are not discrete, but as fast as such a card. An Intel UHD has about a tenth of that.
const POWERFUL_NAMES: [&str; 5] = ["Apple M", "NVIDIA", "Radeon 8040S", "Radeon 8050S", "Radeon 8060S"];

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
        let is_ample = is_powerful(self.info());
        let buffer_len = if is_ample { max_buffer_len } else { max_buffer_len.min(MODEST_BUFFER_LEN) };
        let memory = self.planned_memory().unwrap_or(u64::MAX).max(LEAST_MEMORY_BYTES);
        let buffer_len = (buffer_len as u64).min(memory / 4 / BUFFERS_IN_MEMORY) as usize;
        Budget { buffer_len, max_buffer_len, is_ample }
    }
}

fn is_powerful(adapter: &AdapterInfo) -> bool {
    let is_of_fast_kind = adapter.kind == "discrete" || POWERFUL_NAMES.iter().any(|name| adapter.name.contains(name));
    !adapter.software && is_of_fast_kind && adapter.memory_bytes.is_none_or(|bytes| bytes >= LEAST_POWERFUL_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fast_gpus_are_ample() {
        let native = Gpu::for_native_tests().info().clone();
        for (name, kind, gibibytes, is_ample) in [
            ("NVIDIA GeForce RTX 3060", "discrete", 12, true),
            ("Intel(R) Arc(tm) A750 Graphics", "discrete", 8, true),
            ("Apple M2", "integrated", 10, true),
            ("NVIDIA GeForce MX150", "discrete", 2, false),
            ("Intel(R) UHD Graphics 620", "integrated", 12, false),
            ("AMD Radeon Graphics (RADV RENOIR)", "integrated", 8, false),
            ("Apple Paravirtual device", "integrated", 4, false),
        ] {
            let memory_bytes = Some(gibibytes << 30);
            let adapter = AdapterInfo { name: name.into(), kind, software: false, memory_bytes, ..native.clone() };
            assert_eq!(is_powerful(&adapter), is_ample, "{name}");
        }
        assert!(!is_powerful(&native));
    }
}
