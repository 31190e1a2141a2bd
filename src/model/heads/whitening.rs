//! ONNX has no triangular solve, so an exported Gaussian process multiplies by the inverse of its Cholesky factor.

use nalgebra::DMatrix;

use crate::autograd::{Factor, Tensor};
use crate::onnx::Value;
use crate::{Error, Result};

/// A matrix of up to this size is inverted directly. A larger one is halved, which turns most of the work into products.
const BLOCK: usize = 64;

/// `L^-1`, where `L L'` is a covariance matrix. It is kept in double precision, since its entries are large and cancel.
pub(super) struct Whitening(DMatrix<f64>);

impl Whitening {
    /// It inverts the `factor` that prediction uses. An exact factor would differ from that by its rounding errors, which
    /// move predictions by a thousandth of the target's spread.
    pub fn new(factor: &Factor) -> Result<Self> {
        let lower = factor.lower()?;
        let size = lower.shape()[0];
        let lower = DMatrix::from_row_iterator(size, size, lower.to_vec()?.into_iter().map(f64::from));
        inverse_of_lower(lower).map(Self).ok_or(Error::NotPositiveDefinite)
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

/// The inverse of a lower-triangular matrix.
fn inverse_of_lower(mut lower: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let size = lower.nrows();
    if size <= BLOCK {
        return lower.solve_lower_triangular(&DMatrix::identity(size, size));
    }
    let half = size / 2;
    let first = inverse_of_lower(lower.view_range(..half, ..half).into())?;
    let second = inverse_of_lower(lower.view_range(half.., half..).into())?;
    let below = -(&second * lower.view_range(half.., ..half) * &first);
    lower.view_range_mut(..half, ..half).copy_from(&first);
    lower.view_range_mut(half.., ..half).copy_from(&below);
    lower.view_range_mut(half.., half..).copy_from(&second);
    Some(lower)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_of_several_blocks_times_its_inverse_is_the_identity() {
        let size = 2 * BLOCK + 7;
        let lower = DMatrix::from_fn(size, size, |i, j| if i >= j { 1.0 / (1 + i - j) as f64 } else { 0.0 });
        assert!((inverse_of_lower(lower.clone()).unwrap() * lower - DMatrix::identity(size, size)).norm() < 1e-10);
    }
}
