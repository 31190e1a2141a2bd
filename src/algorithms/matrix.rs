//! The host's matrices, and moving them to and from the device.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Gpu;

/// Each example is a column. Columns are contiguous, so this has the memory layout of a tensor with a row per example.
pub type Matrix = DMatrix<f32>;

pub fn upload(gpu: &Gpu, matrix: &Matrix) -> Result<Tensor> {
    Tensor::new(gpu, matrix.as_slice(), &[matrix.ncols(), matrix.nrows()])
}

pub fn download(tensor: &Tensor) -> Result<Matrix> {
    let [rows, columns] = tensor.dims("download")?;
    Ok(Matrix::from_vec(columns, rows, tensor.to_vec()?))
}

pub fn normalise_columns(mut matrix: Matrix) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column /= column.norm().max(1e-12));
    matrix
}

/// Subtracts `offset` from every column.
pub fn minus(mut matrix: Matrix, offset: &DVector<f32>) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column -= offset);
    matrix
}

/// Subtracts the mean column from every column.
pub fn centred(matrix: Matrix) -> Matrix {
    let mean = matrix.column_mean();
    minus(matrix, &mean)
}

/// Multiplies each column by its own factor.
pub fn scale_columns(mut matrix: Matrix, factors: &DVector<f32>) -> Matrix {
    matrix.column_iter_mut().zip(factors).for_each(|(mut column, &factor)| column *= factor);
    matrix
}

/// Multiplies each row by its own factor.
pub fn scale_rows(mut matrix: Matrix, factors: &DVector<f32>) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
    matrix
}
