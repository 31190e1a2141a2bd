//! Counter-based random numbers.

use crate::Result;
use crate::gpu::{Buffer, Gpu, Shader, shader};

pub(super) static DRAW: Shader = shader!("random/draw", distribution: ["uniform", "normal"]);

pub(crate) fn draw(gpu: &Gpu, distribution: &str, len: usize, key: u64) -> Result<Buffer> {
    let result = gpu.alloc(len)?;
    gpu.launch(&DRAW)
        .option("distribution", distribution)
        .buffer("result", &result)
        .size("key_low", key as u32 as usize)
        .size("key_high", (key >> 32) as usize)
        .threads(len)?;
    Ok(result)
}
