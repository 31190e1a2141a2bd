//! One launcher per shader family: from shapes to tiles to dispatches.
//!
//! Launchers trust their sizes, and the shaders run without bounds checks: the ops in [`crate::autograd`] check
//! every shape first.

pub(crate) mod baseline;
pub(crate) mod conv;
pub(crate) mod covariance;
pub(crate) mod elementwise;
pub(crate) mod gemm;
pub(crate) mod gp;
pub(crate) mod gru;
pub(crate) mod image;
pub(crate) mod linalg;
pub(crate) mod matmul;
pub(crate) mod norm;
pub(crate) mod optim;
pub(crate) mod peak;
pub(crate) mod random;
pub(crate) mod reduce;
pub(crate) mod sequence;
pub(crate) mod softmax;
pub(crate) mod sparse;
mod tiles;

use crate::gpu::Shader;
use crate::{Error, Result};

/// Every built-in shader.
pub(crate) fn shaders() -> Vec<&'static Shader> {
    vec![
        &baseline::BASELINE,
        &conv::FORWARD,
        &conv::INPUT_GRADIENT,
        &conv::WEIGHT_GRADIENT,
        &covariance::COVARIANCE,
        &covariance::POINT_GRADIENT,
        &elementwise::BINARY,
        &elementwise::COPY,
        &elementwise::FILL,
        &elementwise::UNARY,
        &gp::GRADIENT,
        &gp::RIGHT_SIDES,
        &gp::SYSTEM,
        &gp::TERMS,
        &gru::BACKWARD,
        &gru::FORWARD,
        &image::PATCHES,
        &image::POOL,
        &image::PREPARE,
        &image::WINDOWS,
        &linalg::CHOLESKY_BLOCK,
        &linalg::DIAGONAL,
        &matmul::MATMUL,
        &norm::BACKWARD,
        &norm::FORWARD,
        &optim::ADAMW,
        &optim::AVERAGE,
        &optim::GATE,
        &peak::MULTIPLY_ADD,
        &random::DRAW,
        &reduce::SUM,
        &sequence::PEAKS,
        &sequence::PEAK_GRADIENT,
        &softmax::BACKWARD,
        &softmax::FORWARD,
        &softmax::LOG,
        &softmax::SUREST,
        &sparse::PRODUCT,
    ]
}

const DIRECTIONS: [&str; 2] = ["forward", "backward"];
const WIDTHS: [&str; 2] = ["4", "1"];

/// Lavapipe silently ends a thread's loops after 65,535 iterations in all. No single loop goes past this, so a
/// kernel can have three of them.
const MAX_LOOP: usize = 16_384;

/// The width of a `Pack` that divides all of `sizes`, as a number and as the option's value.
fn pack_width(sizes: &[usize]) -> (usize, &'static str) {
    if gemm::aligned(sizes) { (4, "4") } else { (1, "1") }
}

fn within_limit(what: &str, needed: usize, limit: usize) -> Result<()> {
    if needed > limit {
        return Err(Error::Limit { what: what.into(), needed: needed as u64, limit: limit as u64 });
    }
    Ok(())
}
