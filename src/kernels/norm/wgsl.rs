//! The launchers of the shaders in `norm/`.

use super::LayerNorm;
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::reduce::wgsl::{LANES, Rows};
use crate::kernels::{WIDTHS, pack_width};

static FORWARD: Shader = shader!("norm/forward", lanes: LANES, width: WIDTHS);
static BACKWARD: Shader = shader!("norm/backward", lanes: LANES, width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD, &BACKWARD];

pub(super) fn forward(norm: &LayerNorm, y: &Buffer) -> Result<()> {
    run(norm, y.gpu().launch(&FORWARD).buffer("y", y).flops(8 * y.len()))
}

/// Returns partial sums of the gradients of the gains and of the biases, each `[runs, channels]`.
pub(super) fn backward(norm: &LayerNorm, dy: &Buffer, dx: &Buffer) -> Result<[Buffer; 2]> {
    let len = norm.rows * sharing(norm).1 * norm.gains.len();
    let partials = [dy.gpu().alloc(len)?, dy.gpu().alloc(len)?];
    let launch = dy.gpu().launch(&BACKWARD).buffer("dy", dy).buffer("dx", dx).flops(16 * dy.len());
    run(norm, launch.buffer("d_gains", &partials[0]).buffer("d_biases", &partials[1]))?;
    Ok(partials)
}

/// How threads share a row, and how many of its positions (pixels, say) they work on at once.
fn sharing(norm: &LayerNorm) -> (Rows, usize) {
    let channels = norm.gains.len();
    let (width, _) = pack_width(&[channels]);
    let rows = Rows::new(norm.x.gpu(), norm.rows, norm.len / width);
    (rows, (rows.lanes * width / channels).clamp(1, norm.len / channels))
}

fn run<'a>(norm: &'a LayerNorm, launch: Launch<'a>) -> Result<()> {
    let channels = norm.gains.len();
    let (width, width_name) = pack_width(&[channels]);
    let (rows, abreast) = sharing(norm);
    let launch = launch
        .option("width", width_name)
        .buffer("x", &norm.x)
        .buffer("gains", &norm.gains)
        .buffer("biases", &norm.biases)
        .buffer("moments", &norm.moments)
        .size("channels", channels / width)
        .size("stride", abreast * channels / width)
        .float("epsilon", norm.epsilon)
        .size("relu", norm.relu.into())
        .shape(&[norm.rows, norm.len]);
    rows.run(launch)
}
