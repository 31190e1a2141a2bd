//! What a recipe may spend on a device.

use super::{AdapterInfo, Engine, Gpu};

/// The processor's memory is also the user's. Lavapipe has the same bound, so a run that was stored on it goes on
/// natively with the same plan.
const NATIVE_BUFFER_LEN: usize = 1 << 25;

/// What a recipe may plan for. It follows from the kind of device alone, never from a timing or a number of threads,
/// so a seed gives the same model on a busy machine and on an idle one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    /// The most elements to put in one buffer, where work can be cut into smaller pieces.
    pub buffer_len: usize,
    /// A round figure for the speed of products on a modest device of this kind.
    pub gflops: usize,
}

impl Budget {
    /// A small GPU's speed.
    const AMPLE_GFLOPS: usize = 1000;

    /// Whether recipes can use their full image sizes and step counts, and still end within minutes.
    pub fn is_ample(&self) -> bool {
        self.gflops >= Self::AMPLE_GFLOPS
    }
}

impl Gpu {
    pub(crate) fn budget(&self) -> Budget {
        let buffer_len = self.max_buffer_len();
        match (&self.0.engine, self.info()) {
            (Engine::Native(_), _) => Budget { buffer_len: buffer_len.min(NATIVE_BUFFER_LEN), gflops: 100 },
            (Engine::Wgpu(_), AdapterInfo { software: true, .. }) => Budget { buffer_len, gflops: 10 },
            (Engine::Wgpu(_), AdapterInfo { software: false, .. }) => {
                Budget { buffer_len, gflops: Budget::AMPLE_GFLOPS }
            }
        }
    }
}
