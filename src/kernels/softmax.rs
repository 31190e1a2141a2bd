//! Masked softmax cross-entropy, log-softmax, and pseudo-labels.

use super::elementwise::filled;
use super::reduce::{LANES, Rows};
use super::{MAX_LOOP, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static FORWARD: Shader = shader!("softmax/forward", lanes: LANES, masked: ["0", "1"]);
pub(super) static BACKWARD: Shader = shader!("softmax/backward", masked: ["0", "1"]);
pub(super) static LOG: Shader = shader!("softmax/log");
pub(super) static SUREST: Shader = shader!("softmax/surest");

/// The logarithm of the softmax of each row of `len` scores.
pub(crate) fn log_softmax(scores: &Buffer, len: usize) -> Result<Buffer> {
    let gpu = scores.gpu();
    let (rows, _) = CrossEntropy::forward(scores, len, filled(gpu, scores.len() / len, 0.0)?, None)?;
    let result = gpu.alloc(scores.len())?;
    (gpu.launch(&LOG))
        .buffer("scores", scores)
        .buffer("normalisers", &rows.normalisers)
        .buffer("result", &result)
        .size("len", len)
        .threads(result.len())?;
    Ok(result)
}

/// A target for each row of `len` scores: its likeliest column, if that has a probability of `threshold` or more.
pub(crate) fn surest(scores: &Buffer, len: usize, threshold: f32) -> Result<Buffer> {
    within_limit("a pseudo-label, in classes,", len, MAX_LOOP)?;
    let targets = scores.gpu().alloc(scores.len() / len)?;
    (scores.gpu().launch(&SUREST))
        .buffer("scores", scores)
        .buffer("targets", &targets)
        .size("len", len)
        .float("threshold", threshold)
        .threads(targets.len())?;
    Ok(targets)
}

/// A cross-entropy that has run forward, with what its gradient needs.
pub(crate) struct CrossEntropy {
    scores: Buffer,
    targets: Buffer,
    mask: Option<Buffer>,
    normalisers: Buffer,
    len: usize,
}

impl CrossEntropy {
    /// Also returns each row's loss. There is one row of `len` scores for each target.
    pub fn forward(scores: &Buffer, len: usize, targets: Buffer, mask: Option<Buffer>) -> Result<(Self, Buffer)> {
        let (gpu, rows) = (scores.gpu(), targets.len());
        let saved = Self { scores: scores.clone(), targets, mask, normalisers: gpu.alloc(2 * rows)?, len };
        let losses = gpu.alloc(rows)?;
        Rows::new(gpu, rows, len)?.run(saved.launch(&FORWARD).buffer("losses", &losses))?;
        Ok((saved, losses))
    }

    pub fn backward(&self, d_losses: &Buffer) -> Result<Buffer> {
        let d_scores = d_losses.gpu().alloc(self.scores.len())?;
        let launch = self.launch(&BACKWARD).buffer("d_losses", d_losses).buffer("d_scores", &d_scores);
        launch.size("len", self.len).threads(d_scores.len())?;
        Ok(d_scores)
    }

    fn launch(&self, shader: &'static Shader) -> Launch<'_> {
        (self.scores.gpu().launch(shader))
            .option("masked", if self.mask.is_some() { "1" } else { "0" })
            .buffer("scores", &self.scores)
            .buffer("targets", &self.targets)
            .buffer("mask", self.mask.as_ref())
            .buffer("normalisers", &self.normalisers)
            .shape(&[self.targets.len(), self.len])
    }
}
