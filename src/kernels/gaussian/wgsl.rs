//! The launcher of `gaussian/draw.wgsl`.

use super::GaussianDraw;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::{DIRECTIONS, WIDTHS, pack_width};

static DRAW: Shader = shader!("gaussian/draw", direction: DIRECTIONS, width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&DRAW];

pub(super) fn forward(draw: &GaussianDraw, draws: &Buffer) -> Result<()> {
    run(draw, "forward", None, draws)
}

pub(super) fn backward(draw: &GaussianDraw, d_draws: &Buffer, d_gaussians: &Buffer) -> Result<()> {
    run(draw, "backward", Some(d_draws), d_gaussians)
}

fn run(draw: &GaussianDraw, direction: &str, d_draws: Option<&Buffer>, result: &Buffer) -> Result<()> {
    let (width, width_name) = pack_width(&[draw.units]);
    (result.gpu().launch(&DRAW))
        .option("direction", direction)
        .option("width", width_name)
        .buffer("gaussians", &draw.gaussians)
        .buffer("noise", &draw.noise)
        .buffer("d_draws", d_draws)
        .buffer("result", result)
        .size("units", draw.units / width)
        .threads(draw.noise.len() / width)
}
