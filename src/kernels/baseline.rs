//! The naive product that speed ratios are taken against.

use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

pub(super) static BASELINE: Shader = shader!("gemm/baseline");

/// The side of the shader's square matrices.
pub(crate) const SIZE: usize = 512;

pub(crate) fn matmul(a: &Buffer, b: &Buffer) -> Result<Buffer> {
    assert!(a.len() == SIZE * SIZE && b.len() == SIZE * SIZE);
    let c = a.gpu().alloc(SIZE * SIZE)?;
    a.gpu().launch(&BASELINE).buffer("a", a).buffer("b", b).buffer("c", &c).grid_height(32).groups(32)?;
    Ok(c)
}
