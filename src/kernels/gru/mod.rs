//! The fused gates of a GRU step.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// The state, `[sequences, units]`, and the two products, `[sequences, 3 * units]`.
pub(crate) struct GruStep {
    pub from_input: Buffer,
    pub from_state: Buffer,
    pub state: Buffer,
    pub units: usize,
}

impl GruStep {
    pub fn forward(&self) -> Result<Buffer> {
        let next_state = self.state.gpu().alloc(self.state.len())?;
        on_backend!(self.state.gpu(), forward(self, &next_state))?;
        Ok(next_state)
    }

    /// The gradients of `from_input`, `from_state` and `state`. The gates are computed again: that is cheaper than
    /// storing and loading them.
    pub fn backward(&self, d_next_state: &Buffer) -> Result<[Buffer; 3]> {
        let (gpu, len) = (self.state.gpu(), self.state.len());
        let gradients = [gpu.alloc(3 * len)?, gpu.alloc(3 * len)?, gpu.alloc(len)?];
        on_backend!(gpu, backward(self, d_next_state, gradients.each_ref()))?;
        Ok(gradients)
    }
}
