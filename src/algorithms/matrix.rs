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

/// Scales the whole matrix so that the mean squared length of its columns is 1.
pub fn normalise_mean_length(matrix: Matrix) -> Matrix {
    let total: f64 = matrix.column_iter().map(|column| f64::from(column.norm_squared())).sum();
    let length = (total / matrix.ncols() as f64).sqrt().max(1e-12) as f32;
    matrix / length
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
