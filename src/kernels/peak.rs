//! The kernel that measures an adapter's arithmetic peak.

use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

pub(super) static MULTIPLY_ADD: Shader = shader!("peak/multiply_add");

pub(crate) const ROUNDS: usize = 1024;
pub(crate) const FLOPS_PER_VALUE: usize = 2 * 3 * ROUNDS;

/// Adds up three chains of `sum = factor * sum + x`, which start at 0, 1 and 2. The length is a multiple of four.
pub(crate) fn multiply_add(x: &Buffer, factor: f32) -> Result<Buffer> {
    let result = x.gpu().alloc(x.len())?;
    let launch = x.gpu().launch(&MULTIPLY_ADD).buffer("x", x).buffer("result", &result);
    launch.size("rounds", ROUNDS).float("factor", factor).flops(FLOPS_PER_VALUE * x.len()).threads(x.len() / 4)?;
    Ok(result)
}
