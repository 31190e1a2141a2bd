//! Counter-based random numbers: element i depends on the key and on i alone, on every device.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::{Buffer, Gpu};

#[derive(Clone, Copy)]
pub(crate) enum Distribution {
    /// Strictly between 0 and 1.
    Uniform,
    Normal,
}

impl Distribution {
    pub fn draw(self, gpu: &Gpu, len: usize, key: u64) -> Result<Buffer> {
        let result = gpu.alloc(len)?;
        on_backend!(gpu, draw(self, [key as u32, (key >> 32) as u32], &result))?;
        Ok(result)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Normal => "normal",
        }
    }
}
