//! Sums along an axis. A long sum is taken in stages of short runs, which keeps its rounding error small.

pub(super) mod cpu;
pub(super) mod wgsl;

use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// What is summed.
#[derive(Clone, Copy)]
enum Term {
    Value,
    Square,
}

impl Term {
    fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Square => "square",
        }
    }
}

/// `scale` times the sum along the middle axis of `[outer, len, inner]`.
pub(crate) fn sum(source: &Buffer, shape: [usize; 3], scale: f32) -> Result<Buffer> {
    on_backend!(source.gpu(), sum(Term::Value, source, shape, scale))
}

/// The sum of squares along the middle axis of `[outer, len, inner]`.
pub(crate) fn sum_of_squares(source: &Buffer, shape: [usize; 3]) -> Result<Buffer> {
    on_backend!(source.gpu(), sum(Term::Square, source, shape, 1.0))
}

/// Adds up partial sums along the middle axis, where there is more than one.
pub(crate) fn combine(partials: Buffer, shape: [usize; 3]) -> Result<Buffer> {
    if shape[1] == 1 { Ok(partials) } else { sum(&partials, shape, 1.0) }
}

/// The limit of the kernels that reduce along rows. Layer norm's shader can leave half of its 256 lanes idle.
pub(super) fn check_row_len(loads: usize) -> Result<()> {
    within_limit("a row to normalise, in loads,", loads, 128 * MAX_LOOP)
}
