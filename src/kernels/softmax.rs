//! Masked softmax cross-entropy.

use super::reduce::{LANES, launch_rows};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static FORWARD: Shader = shader!("softmax/forward", lanes: LANES, masked: ["0", "1"]);
pub(super) static BACKWARD: Shader = shader!("softmax/backward", masked: ["0", "1"]);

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
        launch_rows(saved.launch(&FORWARD).buffer("losses", &losses), gpu.family(), rows, len)?;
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
    }
}
