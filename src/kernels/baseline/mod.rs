//! The naive product that speed ratios are taken against.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// The side of its square matrices.
pub(crate) const SIZE: usize = 512;

pub(crate) fn matmul(a: &Buffer, b: &Buffer) -> Result<Buffer> {
    assert!(a.len() == SIZE * SIZE && b.len() == SIZE * SIZE);
    let c = a.gpu().alloc(SIZE * SIZE)?;
    on_backend!(a.gpu(), matmul(a, b, &c))?;
    Ok(c)
}
