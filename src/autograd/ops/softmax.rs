//! Softmax cross-entropy.

use super::{mismatch, require};
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::softmax::CrossEntropy;

impl Tensor {
    /// The loss `-log softmax(scores)[target]` of each row of `[rows, candidates]`, with derivative
    /// `softmax - one_hot`. A row whose target is `None` has loss 0. Columns that `mask` sets to false are left
    /// out of the softmax.
    pub fn cross_entropy(&self, targets: &[Option<u32>], mask: Option<&[bool]>) -> Result<Self> {
        let op = "cross_entropy";
        let [rows, len] = self.dims(op)?;
        let fits = len > 0 && targets.len() == rows && mask.is_none_or(|mask| mask.len() == len);
        require(fits, op, "a target for each row, and a mask entry for each of one or more columns", &[self])?;
        let is_candidate = |column: usize| column < len && mask.is_none_or(|mask| mask[column]);
        if let Some(target) = targets.iter().flatten().find(|&&target| !is_candidate(target as usize)) {
            return Err(mismatch(op, &format!("target {target} to be a column that is not masked"), &[self]));
        }

        let targets: Vec<_> = targets.iter().map(|target| target.unwrap_or(u32::MAX)).collect();
        let mask = mask.map(|mask| self.gpu().upload(&mask.iter().map(|&real| f32::from(real)).collect::<Vec<_>>()));
        let (saved, losses) =
            CrossEntropy::forward(&self.buffer, len, self.gpu().upload(&targets)?, mask.transpose()?)?;
        Self::from_op(op, [self], losses, &[rows], move |d, _| Ok([Some(saved.backward(&d)?)]))
    }
}
