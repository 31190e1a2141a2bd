//! The launcher of `gemm/baseline.wgsl`.

use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static BASELINE: Shader = shader!("gemm/baseline");

pub(crate) static SHADERS: &[&Shader] = &[&BASELINE];

pub(super) fn matmul(a: &Buffer, b: &Buffer, c: &Buffer) -> Result<()> {
    a.gpu().launch(&BASELINE).buffer("a", a).buffer("b", b).buffer("c", c).grid_height(32).groups(32)
}
