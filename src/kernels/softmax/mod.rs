//! Masked softmax cross-entropy, log-softmax, and pseudo-labels.

mod cpu;
pub(super) mod wgsl;

use super::elementwise::filled;
use super::reduce::check_row_len;
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// The logarithm of the softmax of each row of `len` scores.
pub(crate) fn log_softmax(scores: &Buffer, len: usize) -> Result<Buffer> {
    let gpu = scores.gpu();
    let (rows, _) = CrossEntropy::forward(scores, len, filled(gpu, scores.len() / len, 0.0)?, None)?;
    let result = gpu.alloc(scores.len())?;
    on_backend!(gpu, log_softmax(&rows, &result))?;
    Ok(result)
}

/// A target for each row of `len` scores: its likeliest column, if that has a probability of `threshold` or more.
pub(crate) fn surest(scores: &Buffer, len: usize, threshold: f32) -> Result<Buffer> {
    within_limit("a pseudo-label, in classes,", len, MAX_LOOP)?;
    let targets = scores.gpu().alloc(scores.len() / len)?;
    on_backend!(scores.gpu(), surest(scores, len, threshold, &targets))?;
    Ok(targets)
}

/// A cross-entropy that has run forward, with what its gradient needs.
pub(crate) struct CrossEntropy {
    scores: Buffer,
    targets: Buffer,
    mask: Option<Buffer>,
    /// Each row's largest score, and the log of its sum of exponentials after that shift.
    normalisers: Buffer,
    len: usize,
}

impl CrossEntropy {
    /// Also returns each row's loss. There is one row of `len` scores for each target.
    pub fn forward(scores: &Buffer, len: usize, targets: Buffer, mask: Option<Buffer>) -> Result<(Self, Buffer)> {
        check_row_len(len)?;
        let gpu = scores.gpu();
        let rows = targets.len();
        let saved = Self { scores: scores.clone(), targets, mask, normalisers: gpu.alloc(2 * rows)?, len };
        let losses = gpu.alloc(rows)?;
        on_backend!(gpu, forward(&saved, &losses))?;
        Ok((saved, losses))
    }

    pub fn backward(&self, d_losses: &Buffer) -> Result<Buffer> {
        let d_scores = d_losses.gpu().alloc(self.scores.len())?;
        on_backend!(d_scores.gpu(), backward(self, d_losses, &d_scores))?;
        Ok(d_scores)
    }
}
