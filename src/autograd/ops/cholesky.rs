//! A Cholesky factor of one matrix, and solves with it. No gradient flows through them.

use super::require;
use crate::Result;
use crate::autograd::{Faults, Tensor};
use crate::kernels::linalg::{Cholesky, Purpose};

/// The lower-triangular `L` of a matrix `L L'`.
pub(crate) struct Factor {
    cholesky: Cholesky,
    n: usize,
}

impl Factor {
    /// Factors `matrix + shift I`, for a symmetric `[n, n]` matrix. `None` if that is not positive definite in f32.
    pub fn new(matrix: &Tensor, shift: f32) -> Result<Option<Self>> {
        let [n, _] = matrix.dims("cholesky")?;
        let faults = Faults::new(matrix.gpu())?;
        require(matrix.shape == [n, n] && n > 0, "cholesky", "a square matrix", &[matrix])?;
        let diagonal = Vec::from_iter((0..n * n).map(|i| if i % (n + 1) == 0 { shift } else { 0.0 }));
        let shifted = matrix.add(&Tensor::new(matrix.gpu(), &diagonal, &[n, n])?)?;
        let cholesky = Cholesky::new(shifted.buffer, 1, n, Purpose::Prediction, &faults.0)?;
        Ok(faults.read()?.is_none().then_some(Self { cholesky, n }))
    }

    /// `L`, as `[n, n]`.
    pub fn lower(&self) -> Result<Tensor> {
        Tensor::from_buffer(self.cholesky.lower()?, &[self.n, self.n])
    }

    /// `L^-1 sides`, for `[n, columns]` sides.
    pub fn solve(&self, sides: &Tensor) -> Result<Tensor> {
        let [n, columns] = sides.dims("cholesky")?;
        require(n == self.n, "cholesky", &format!("right sides [{}, columns]", self.n), &[sides])?;
        // The solve overwrites what it is given, so it gets a copy.
        let copy = sides.add(&Tensor::full(sides.gpu(), 0.0, &[1])?)?;
        Tensor::from_buffer(self.cholesky.solve(copy.buffer, columns)?, &[n, columns])
    }
}
