//! ONNX has no triangular solve, so an exported Gaussian process multiplies by the inverse of its Cholesky factor.

use nalgebra::DMatrix;

use crate::autograd::Tensor;
use crate::onnx::Value;
use crate::{Error, Result};

/// A matrix of up to this size is factored directly. A larger one is halved, which turns most of the work into products.
const BLOCK: usize = 64;

/// `L^-1`, where `L L'` is a covariance matrix. It is kept in double precision, since its entries are large and cancel.
pub(super) struct Whitening(DMatrix<f64>);

impl Whitening {
    /// For a symmetric matrix of `count` rows, with `shift` added to its diagonal.
    pub fn new(matrix: &Tensor, count: usize, shift: f32) -> Result<Self> {
        let mut matrix = DMatrix::from_iterator(count, count, matrix.to_vec()?.into_iter().map(f64::from));
        matrix.set_diagonal(&matrix.diagonal().add_scalar(shift.into()));
        inverse_factor(matrix).map(Self).ok_or(Error::NotPositiveDefinite)
    }

    /// Multiplies each of the `rows` by `L^-1`.
    pub fn apply<'g>(&self, rows: Value<'g>) -> Value<'g> {
        // The matrix is stored by columns, so read by rows it is the transpose that this product needs.
        rows.matmul(rows.graph.numbers(&[self.0.ncols(), self.0.nrows()], self.0.iter().copied()))
    }

    /// The means of rows that have been whitened, given `targets` of shape `[count, outputs]` that have not.
    pub fn means<'g>(&self, whitened: Value<'g>, targets: &Tensor) -> Result<Value<'g>> {
        let count = self.0.nrows();
        let targets = whitened.graph.floats(&[count, targets.len() / count], &targets.to_vec()?);
        Ok(whitened.matmul(self.apply(targets.transposed()).transposed()))
    }
}

fn inverse_factor(mut matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let size = matrix.nrows();
    if size <= BLOCK {
        return matrix.cholesky()?.l().solve_lower_triangular(&DMatrix::identity(size, size));
    }
    let half = size / 2;
    let first = inverse_factor(matrix.view_range(..half, ..half).into())?;
    let below = matrix.view_range(half.., ..half) * first.transpose();
    let second = inverse_factor(matrix.view_range(half.., half..) - &below * below.transpose())?;
    matrix.view_range_mut(..half, ..half).copy_from(&first);
    matrix.view_range_mut(..half, half..).fill(0.0);
    matrix.view_range_mut(half.., ..half).copy_from(&-(&second * below * first));
    matrix.view_range_mut(half.., half..).copy_from(&second);
    Some(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_factor_of_several_blocks_whitens_its_matrix() {
        let size = 2 * BLOCK + 7;
        let matrix = DMatrix::from_fn(size, size, |i, j| 0.9f64.powi(i.abs_diff(j) as i32));
        let inverse = inverse_factor(matrix.clone()).unwrap();
        assert!((&inverse * matrix * inverse.transpose() - DMatrix::identity(size, size)).norm() < 1e-10);
    }
}
