//! The softmax of each row, and cross-entropies against it.

use super::{mismatch, require};
use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Buffer;
use crate::kernels::elementwise::{Binary, Unary};
use crate::kernels::reduce::sum;
use crate::kernels::softmax::{CrossEntropy, log_softmax, surest};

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
        self.losses(op, self.gpu().upload(&targets)?, mask.transpose()?)
    }

    /// Each row's cross-entropy against the likeliest class of the same row of `guesses`, which are scores too. It
    /// is 0 where that class has a probability below `threshold`. No gradient flows to the guesses.
    pub fn pseudo_label_loss(&self, guesses: &Self, threshold: f32) -> Result<Self> {
        let op = "pseudo_label_loss";
        let [_, len] = self.dims(op)?;
        require(len > 0 && guesses.shape == self.shape, op, "equal shapes with one or more columns", &[self, guesses])?;
        self.losses(op, surest(&guesses.buffer, len, threshold)?, None)
    }

    /// `y = log softmax(x)` for each row of `[rows, columns]`, with gradient `dy - exp(y) sum(dy)`.
    pub fn log_softmax(&self) -> Result<Self> {
        let shape @ [rows, len] = self.dims("log_softmax")?;
        require(len > 0, "log_softmax", "one or more columns", &[self])?;
        let y = log_softmax(&self.buffer, len)?;
        Self::from_op("log_softmax", [self], y.clone(), &shape, move |d, _| {
            let probabilities = Unary::Exp { scale: 1.0 }.forward(&y)?;
            let totals = sum(&d, [rows, len, 1], 1.0)?;
            let shared = Binary::Multiply.broadcast((&probabilities, &shape), (&totals, &[rows, 1]), &shape, 1.0)?;
            Ok([Some(Binary::Subtract.flat(&d, &shared)?)])
        })
    }

    /// The softmax of each row of `[rows, columns]`.
    pub fn softmax(&self) -> Result<Self> {
        self.log_softmax()?.exp()
    }

    fn losses(&self, op: &'static str, targets: Buffer, mask: Option<Buffer>) -> Result<Self> {
        let (saved, losses) = CrossEntropy::forward(&self.buffer, self.shape[1], targets, mask)?;
        Self::from_op(op, [self], losses, &self.shape[..1], move |d, _| Ok([Some(saved.backward(&d)?)]))
    }
}
