//! The launcher of `random/draw.wgsl`.

use super::Distribution;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static DRAW: Shader = shader!("random/draw", distribution: ["uniform", "normal"]);

pub(crate) static SHADERS: &[&Shader] = &[&DRAW];

pub(super) fn draw(distribution: Distribution, key: [u32; 2], result: &Buffer) -> Result<()> {
    (result.gpu().launch(&DRAW))
        .option("distribution", distribution.name())
        .buffer("result", result)
        .size("key_low", key[0] as usize)
        .size("key_high", key[1] as usize)
        .threads(result.len())
}
