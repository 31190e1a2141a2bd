//! The fused gates of a GRU step.

use super::{WIDTHS, pack_width};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static FORWARD: Shader = shader!("gru/forward", width: WIDTHS);
pub(super) static BACKWARD: Shader = shader!("gru/backward", width: WIDTHS);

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
        self.run(self.state.gpu().launch(&FORWARD).buffer("next_state", &next_state))?;
        Ok(next_state)
    }

    /// The gradients of `from_input`, `from_state` and `state`.
    pub fn backward(&self, d_next_state: &Buffer) -> Result<[Buffer; 3]> {
        let (gpu, len) = (self.state.gpu(), self.state.len());
        let gradients = [gpu.alloc(3 * len)?, gpu.alloc(3 * len)?, gpu.alloc(len)?];
        self.run(
            gpu.launch(&BACKWARD)
                .buffer("d_next_state", d_next_state)
                .buffer("d_from_input", &gradients[0])
                .buffer("d_from_state", &gradients[1])
                .buffer("d_state", &gradients[2]),
        )?;
        Ok(gradients)
    }

    fn run(&self, launch: Launch) -> Result<()> {
        let (width, width_name) = pack_width(&[self.units]);
        launch
            .option("width", width_name)
            .buffer("from_input", &self.from_input)
            .buffer("from_state", &self.from_state)
            .buffer("state", &self.state)
            .size("units", self.units / width)
            .threads(self.state.len() / width)
    }
}
