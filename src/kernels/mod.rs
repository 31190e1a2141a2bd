//! The kernels. Each family is a folder of three files:
//!
//! - `mod.rs` is what the rest of the crate calls. It applies the limits and allocates the results.
//! - `wgsl.rs` launches the family's shaders.
//! - `cpu.rs` has a native twin of each of those launchers, with the same signature.
//!
//! Kernels trust their sizes, and the shaders run without bounds checks: the ops in [`crate::autograd`] check
//! every shape first.

pub(crate) mod addition;
pub(crate) mod attention;
pub(crate) mod baseline;
pub(crate) mod conv;
pub(crate) mod covariance;
pub(crate) mod dense;
pub(crate) mod elementwise;
pub(crate) mod gaussian;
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
pub(crate) mod signal;
pub(crate) mod simd;
pub(crate) mod softmax;
pub(crate) mod sparse;

use crate::gpu::Shader;
use crate::{Error, Result};

/// `on_backend!(gpu, kernel(a, b))` calls `wgsl::kernel(a, b)` or `cpu::kernel(a, b)`, whichever runs on `gpu`.
macro_rules! on_backend {
    ($gpu:expr, $kernel:ident($($argument:expr),* $(,)?)) => {
        match $gpu.backend() {
            $crate::gpu::Backend::Wgsl => wgsl::$kernel($($argument),*),
            $crate::gpu::Backend::Native => cpu::$kernel($($argument),*),
        }
    };
}
use on_backend;

/// Every built-in shader.
pub(crate) fn shaders() -> Vec<&'static Shader> {
    [
        addition::wgsl::SHADERS,
        attention::wgsl::SHADERS,
        baseline::wgsl::SHADERS,
        conv::wgsl::SHADERS,
        covariance::wgsl::SHADERS,
        dense::wgsl::SHADERS,
        elementwise::wgsl::SHADERS,
        gaussian::wgsl::SHADERS,
        gp::wgsl::SHADERS,
        gru::wgsl::SHADERS,
        image::wgsl::SHADERS,
        linalg::wgsl::SHADERS,
        matmul::wgsl::SHADERS,
        norm::wgsl::SHADERS,
        optim::wgsl::SHADERS,
        peak::wgsl::SHADERS,
        random::wgsl::SHADERS,
        reduce::wgsl::SHADERS,
        sequence::wgsl::SHADERS,
        signal::wgsl::SHADERS,
        softmax::wgsl::SHADERS,
        sparse::wgsl::SHADERS,
        &[&crate::gpu::RECEIPT],
    ]
    .concat()
}

const DIRECTIONS: [&str; 2] = ["forward", "backward"];
const WIDTHS: [&str; 2] = ["4", "1"];

/// Lavapipe silently ends a thread's loops after 65,535 iterations in all. No single loop of a shader goes past this,
/// so it can have three of them. The limits that follow hold on every device, so that a model runs on all or none.
const MAX_LOOP: usize = 16_384;

/// The width of a shader's `Pack` that divides all of `sizes`, as a number and as the option's value.
fn pack_width(sizes: &[usize]) -> (usize, &'static str) {
    if gemm::wgsl::aligned(sizes) { (4, "4") } else { (1, "1") }
}

fn within_limit(what: &str, needed: usize, limit: usize) -> Result<()> {
    if needed > limit {
        return Err(Error::Limit { what: what.into(), needed: needed as u64, limit: limit as u64 });
    }
    Ok(())
}
