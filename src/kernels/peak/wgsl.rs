//! The launcher of `peak/multiply_add.wgsl`.

use super::{FLOPS_PER_VALUE, ROUNDS};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static MULTIPLY_ADD: Shader = shader!("peak/multiply_add");

pub(crate) static SHADERS: &[&Shader] = &[&MULTIPLY_ADD];

pub(super) fn multiply_add(x: &Buffer, factor: f32, result: &Buffer) -> Result<()> {
    let launch = x.gpu().launch(&MULTIPLY_ADD).buffer("x", x).buffer("result", result);
    launch.size("rounds", ROUNDS).float("factor", factor).flops(FLOPS_PER_VALUE * x.len()).threads(x.len() / 4)
}
