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

/// What the elements of a term of [`weighted_sum`] are multiplied by.
#[derive(Clone)]
pub(crate) enum Weighting {
    All(f32),
    /// A weight for each element.
    Each(Buffer),
}

impl Weighting {
    fn scale_and_weights(&self) -> (f32, Option<&Buffer>) {
        match self {
            Self::All(scale) => (*scale, None),
            Self::Each(weights) => (1.0, Some(weights)),
        }
    }
}

/// The weighted sum of all elements of one or two terms.
pub(crate) fn weighted_sum(terms: &[(&Buffer, &Weighting)]) -> Result<Buffer> {
    terms.iter().try_for_each(|(values, _)| within_limit("the terms of a loss", values.len(), 256 * MAX_LOOP))?;
    let result = terms[0].0.gpu().alloc(1)?;
    on_backend!(result.gpu(), weighted_sum(terms, &result))?;
    Ok(result)
}

/// A sum along the middle axis whose last stage may not have run yet, so that several can share a launch for it.
pub(crate) struct PendingSum {
    source: Buffer,
    shape: [usize; 3],
}

impl PendingSum {
    /// Begins the sum along the middle axis of `[outer, len, inner]`.
    pub fn new(source: &Buffer, shape: [usize; 3]) -> Result<Self> {
        on_backend!(source.gpu(), begin(source, shape))
    }

    /// The length of the result.
    pub fn len(&self) -> usize {
        self.shape[0] * self.shape[2]
    }

    /// The result, if no stage is left.
    pub fn as_buffer(&self) -> Option<&Buffer> {
        Some(&self.source).filter(|_| self.shape[1] == 1)
    }

    /// Writes each result at its offset in `result`.
    pub fn finish_into(sums: &[(&Self, usize)], result: &Buffer) -> Result<()> {
        // The shader runs without bounds checks.
        assert!(sums.iter().all(|(sum, offset)| offset + sum.len() <= result.len()));
        on_backend!(result.gpu(), finish_into(sums, result))
    }

    /// The results, in order. They may be views of one buffer.
    pub fn finish_all(sums: &[&Self]) -> Result<Vec<Buffer>> {
        let Some(gpu) = sums.first().map(|sum| sum.source.gpu()) else { return Ok(Vec::new()) };
        let mut placed = Vec::new();
        let mut len = 0;
        for &sum in sums {
            let padded = sum.len().max(1).next_multiple_of(gpu.view_alignment());
            if len > 0 && len + padded > gpu.max_buffer_len() {
                break;
            }
            placed.push((sum, len));
            len += padded;
        }
        let all = gpu.alloc(len)?;
        Self::finish_into(&placed, &all)?;
        let results = placed.iter().map(|&(sum, offset)| all.view(offset, sum.len()));
        Ok(results.chain(Self::finish_all(&sums[placed.len()..])?).collect())
    }
}

/// The limit of the kernels that reduce along rows. Layer norm's shader can leave half of its 256 lanes idle.
pub(super) fn check_row_len(loads: usize) -> Result<()> {
    within_limit("a row to normalise, in loads,", loads, 128 * MAX_LOOP)
}
