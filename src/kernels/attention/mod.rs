//! Multi-head attention in one kernel, whose memory is linear in the number of tokens.
//!
//! Sequences of any lengths lie one after another, and the mask lets each token see only its own sequence. So no work is
//! spent on padding each to the longest.

mod cpu;
pub(super) mod wgsl;

use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// The widths that one head can have. A shader keeps a query of that width in registers.
pub(crate) const HEAD_WIDTHS: [usize; 4] = [8, 16, 32, 64];

#[derive(Clone, Copy)]
pub(crate) struct Attention<'a> {
    pub tokens: usize,
    pub heads: usize,
    pub head_width: usize,
    /// The tokens of each sequence, none of them 0. Any tokens after the last sequence are padding.
    pub lengths: &'a [usize],
    /// The greatest distance between two tokens that has a bias of its own.
    pub reach: usize,
}

impl Attention<'_> {
    /// From each token's queries, keys and values, `[tokens, 3 * width]`, to `[tokens, width]`. Padding gets zeros.
    /// `biases` are `[heads, 2 * reach + 1]`.
    pub fn forward(self, projections: &Buffer, biases: Option<&Buffer>) -> Result<Buffer> {
        within_limit(
            "attention, in tokens of one sequence,",
            self.lengths.iter().copied().max().unwrap_or(0),
            MAX_LOOP,
        )?;
        let result = projections.gpu().alloc(self.tokens * self.width())?;
        on_backend!(result.gpu(), forward(self, projections, biases, &result))?;
        Ok(result)
    }

    pub fn flops(self) -> usize {
        4 * self.width() * self.lengths.iter().map(|len| len * len).sum::<usize>()
    }

    fn width(self) -> usize {
        self.heads * self.head_width
    }

    fn scale(self) -> f32 {
        (self.head_width as f32).sqrt().recip()
    }

    fn shape(self) -> [usize; 3] {
        [self.tokens, self.heads, self.head_width]
    }
}
