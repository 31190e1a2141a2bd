//! The fused gates of a GRU step.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// What one step reads.
pub(crate) struct GruStep {
    /// The inputs' product, `[sequences, steps, 3 * units]`, of which it reads the step with the index `step`.
    pub from_inputs: Buffer,
    /// The state's product, `[sequences, 3 * units]`. Without a state it is the bias, `[groups, 3 * units]`.
    pub from_state: Buffer,
    /// `[sequences, units]`, or `None` for zeros.
    pub state: Option<Buffer>,
    pub sequences: usize,
    /// The sequences fall into this many equal runs, each of which has a bias of its own.
    pub groups: usize,
    pub steps: usize,
    pub step: usize,
    pub units: usize,
}

/// Where the sequences lie in the two products. The inputs' sizes count elements.
#[derive(Clone, Copy)]
struct Strides {
    input_row: usize,
    input_start: usize,
    /// How many sequences in turn read the same row of the state's product.
    sharing: usize,
}

impl GruStep {
    pub fn forward(&self) -> Result<Buffer> {
        let next_state = self.from_inputs.gpu().alloc(self.sequences * self.units)?;
        on_backend!(next_state.gpu(), forward(self, &next_state))?;
        Ok(next_state)
    }

    /// The gradients of this step's part of both products, each `[sequences, 3 * units]`, and of the state. The gates
    /// are computed again: that is cheaper than storing and loading them.
    pub fn backward(&self, d_next_state: &Buffer) -> Result<[Buffer; 3]> {
        let gpu = d_next_state.gpu();
        let len = d_next_state.len();
        let gradients = [gpu.alloc(3 * len)?, gpu.alloc(3 * len)?, gpu.alloc(len)?];
        on_backend!(gpu, backward(self, d_next_state, gradients.each_ref()))?;
        Ok(gradients)
    }

    fn strides(&self) -> Strides {
        let gates = 3 * self.units;
        let sharing = if self.state.is_some() { 1 } else { (self.sequences / self.groups).max(1) };
        Strides { input_row: self.steps * gates, input_start: self.step * gates, sharing }
    }
}
