//! Batched matrix products over strided views of buffers.

mod cpu;
pub(super) mod wgsl;

use super::gemm::{Dims, Epilogue};
use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// A batch of matrices inside a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    buffer: &'a Buffer,
    offset: usize,
    batch_stride: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// Row-major matrices, one after another. A buffer that holds just one serves every batch.
    pub fn new(buffer: &'a Buffer, rows: usize, columns: usize) -> Self {
        let batch_stride = if buffer.len() > rows * columns { rows * columns } else { 0 };
        Self { buffer, offset: 0, batch_stride, row_stride: columns, column_stride: 1 }
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    pub fn t_if(self, transposed: bool) -> Self {
        if transposed { self.t() } else { self }
    }

    /// The sub-matrix whose top left element is at `row`, `column`.
    pub fn at(self, row: usize, column: usize) -> Self {
        Self { offset: self.offset + row * self.row_stride + column * self.column_stride, ..self }
    }

    fn holds(&self, batches: usize, rows: usize, columns: usize) -> bool {
        let last = |count: usize, stride: usize| count.saturating_sub(1) * stride;
        let end = last(batches, self.batch_stride) + last(rows, self.row_stride) + last(columns, self.column_stride);
        batches * rows * columns == 0 || self.offset + end < self.buffer.len()
    }
}

/// The products `a b`, in a new buffer.
pub(crate) fn matmul(dims: Dims, a: Matrix, b: Matrix, epilogue: Epilogue) -> Result<Buffer> {
    let c = a.buffer.gpu().alloc(dims.batches.saturating_mul(dims.m).saturating_mul(dims.n))?;
    matmul_into(dims, a, b, Matrix::new(&c, dims.m, dims.n), epilogue)?;
    Ok(c)
}

/// The products `a b`, into row-major matrices of another buffer. A bias has `n` elements, or `n` for each batch.
pub(crate) fn matmul_into(dims: Dims, a: Matrix, b: Matrix, c: Matrix, epilogue: Epilogue) -> Result<()> {
    let Dims { batches, m, n, k } = dims;
    // The shaders run without bounds checks.
    assert!(a.holds(batches, m, k) && b.holds(batches, k, n) && c.holds(batches, m, n) && c.column_stride == 1);
    on_backend!(c.buffer.gpu(), matmul_into(dims, a, b, c, epilogue))
}
