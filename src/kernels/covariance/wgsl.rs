//! The launchers of `gp/covariance.wgsl` and `gp/point_gradient.wgsl`.

use super::{Covariance, Side};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::DIRECTIONS;
use crate::kernels::reduce::combine;
use crate::kernels::reduce::wgsl::RUN;

static COVARIANCE: Shader =
    shader!("gp/covariance", kernel: ["rbf", "matern12", "matern32", "matern52"], direction: DIRECTIONS);
static POINT_GRADIENT: Shader = shader!("gp/point_gradient");

pub(crate) static SHADERS: &[&Shader] = &[&COVARIANCE, &POINT_GRADIENT];

pub(super) fn forward(covariance: &Covariance, result: &Buffer) -> Result<()> {
    launch(covariance, "forward", result).threads(covariance.variance.len() * blocks(covariance))
}

/// Returns partial sums of the variances' gradients, and how many each member has.
pub(super) fn backward(covariance: &Covariance, d_covariance: &Buffer, slopes: &Buffer) -> Result<(Buffer, usize)> {
    let partials = covariance.for_each_member(blocks(covariance))?;
    let launch = launch(covariance, "backward", slopes).buffer("d_covariance", d_covariance);
    launch.buffer("d_variance", &partials).threads(partials.len())?;
    Ok((partials, blocks(covariance)))
}

pub(super) fn point_gradient(covariance: &Covariance, slopes: &Buffer, own: Side, other: Side) -> Result<Buffer> {
    let chunks = other.count.div_ceil(8 * RUN).max(1);
    let partials = covariance.for_each_member(chunks * own.count * covariance.dims)?;
    (slopes.gpu().launch(&POINT_GRADIENT))
        .buffer("slopes", slopes)
        .buffer("points", own.points)
        .buffer("others", other.points)
        .buffer("result", &partials)
        .size("count", own.count)
        .size("other_count", other.count)
        .size("dims", covariance.dims)
        .size("chunks", chunks)
        .size("stride", own.stride)
        .size("other_stride", other.stride)
        .flops(covariance.flops())
        .threads(partials.len())?;
    combine(partials, [covariance.variance.len(), chunks, own.count * covariance.dims])
}

fn blocks(covariance: &Covariance) -> usize {
    covariance.rows.div_ceil(4) * covariance.columns.div_ceil(4)
}

fn launch<'a>(covariance: &'a Covariance, direction: &'a str, result: &'a Buffer) -> Launch<'a> {
    (result.gpu().launch(&COVARIANCE))
        .option("kernel", covariance.correlation.name())
        .option("direction", direction)
        .buffer("a", &covariance.a)
        .buffer("b", &covariance.b)
        .buffer("variance", &covariance.variance)
        .buffer("result", result)
        .size("rows", covariance.rows)
        .size("columns", covariance.columns)
        .size("dims", covariance.dims)
        .flops(covariance.flops())
}
