//! Batched Cholesky factorisation, triangular solves and the log-determinant.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::Result;
use crate::gpu::{Backend, Buffer, Gpu};

/// The lower-triangular factors L of a batch of matrices L L'.
pub(crate) struct Cholesky {
    gpu: Gpu,
    batches: usize,
    n: usize,
    factors: Factors,
}

/// What a factorisation is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// A step of training, where launches count.
    Training,
    /// A saved GP is factored again each time that it is loaded. Its matrix may be ill-conditioned, so only the same
    /// order of sums gives the predictions that it gave when it was saved.
    Prediction,
}

/// Each back end keeps them in the layout that its solves want.
enum Factors {
    Wgsl(wgsl::Factors),
    Native(cpu::Factors),
}

impl Cholesky {
    /// Factors `batches` symmetric n x n matrices, which it may overwrite. A failure sets a bit in `faults`.
    pub fn new(matrices: Buffer, batches: usize, n: usize, purpose: Purpose, faults: &Buffer) -> Result<Self> {
        let gpu = matrices.gpu().clone();
        let factors = match gpu.backend() {
            Backend::Wgsl => Factors::Wgsl(wgsl::Factors::new(matrices, batches, n, purpose, faults)?),
            Backend::Native => Factors::Native(cpu::Factors::new(&matrices, batches, n, faults)?),
        };
        Ok(Self { gpu, batches, n, factors })
    }

    /// The factors as `[batches, n, n]`, with zeros above the diagonal.
    pub fn lower(&self) -> Result<Buffer> {
        match &self.factors {
            Factors::Wgsl(factors) => Ok(factors.lower().clone()),
            Factors::Native(factors) => factors.lower(),
        }
    }

    /// L^-1 B, for right sides `[batches, n, columns]`, which it overwrites.
    pub fn solve(&self, sides: Buffer, columns: usize) -> Result<Buffer> {
        self.substitute(sides, columns, false)
    }

    /// L'^-1 B, for right sides `[batches, n, columns]`, which it overwrites.
    pub fn solve_transposed(&self, sides: Buffer, columns: usize) -> Result<Buffer> {
        self.substitute(sides, columns, true)
    }

    /// The log-determinant of each L L'.
    pub fn log_determinants(&self) -> Result<Buffer> {
        let result = self.gpu.alloc(self.batches)?;
        match &self.factors {
            Factors::Wgsl(factors) => factors.log_determinants(self.n, &result)?,
            Factors::Native(factors) => factors.log_determinants(&result)?,
        }
        Ok(result)
    }

    fn substitute(&self, sides: Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        match &self.factors {
            Factors::Wgsl(factors) => factors.substitute(sides, columns, transposed),
            Factors::Native(factors) => factors.substitute(sides, columns, transposed),
        }
    }
}

/// The trace of each of `batches` matrices of this `size`, which has no more rows than columns.
pub(crate) fn traces(matrices: &Buffer, batches: usize, size: [usize; 2]) -> Result<Buffer> {
    let result = matrices.gpu().alloc(batches)?;
    on_backend!(matrices.gpu(), traces(matrices, size, &result))?;
    Ok(result)
}
