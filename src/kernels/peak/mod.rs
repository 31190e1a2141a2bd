//! The kernel that measures a device's arithmetic peak.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

pub(crate) const ROUNDS: usize = 1024;
pub(crate) const FLOPS_PER_VALUE: usize = 2 * 3 * ROUNDS;

/// Adds up three chains of `sum = factor * sum + x`, which start at 0, 1 and 2. The length is a multiple of four.
pub(crate) fn multiply_add(x: &Buffer, factor: f32) -> Result<Buffer> {
    let result = x.gpu().alloc(x.len())?;
    on_backend!(x.gpu(), multiply_add(x, factor, &result))?;
    Ok(result)
}
