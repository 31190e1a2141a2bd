//! Batched matrix products over strided views of buffers.

use super::gemm::{Dims, Epilogue, Gemm, Vectors, aligned, gemm_shader};
use crate::Result;
use crate::gpu::{Buffer, Shader};

pub(super) static MATMUL: Shader = gemm_shader!(
    "gemm/matmul",
    a: ["inner", "outer", "none"],
    b: ["inner", "outer", "none"],
    epilogue: ["plain", "bias", "accumulate", "partial"]
);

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

    /// How to load it as an operand with `outer` rows and `inner` columns.
    fn vectors(&self, outer: usize, inner: usize) -> Vectors {
        match (self.row_stride, self.column_stride) {
            (stride, 1) if aligned(&[self.offset, self.batch_stride, stride, inner]) => Vectors::Inner,
            (1, stride) => Vectors::Outer.if_aligned(&[self.offset, self.batch_stride, stride, outer]),
            _ => Vectors::None,
        }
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
    let bias_batch_stride = if epilogue.bias.is_some_and(|bias| bias.len() > n) { n } else { 0 };
    let gemm = Gemm {
        dims,
        a: (a.buffer, a.vectors(m, k)),
        b: (b.buffer, b.t().vectors(n, k)),
        c: c.buffer,
        c_aligned: aligned(&[c.offset, c.batch_stride, c.row_stride]),
        epilogue,
        flops: 2 * batches * m * n * k,
    };
    gemm.run(|| {
        (c.buffer.gpu().launch(&MATMUL))
            .size("a_offset", a.offset)
            .size("a_batch_stride", a.batch_stride)
            .size("a_outer_stride", a.row_stride)
            .size("a_inner_stride", a.column_stride)
            .size("b_offset", b.offset)
            .size("b_batch_stride", b.batch_stride)
            .size("b_outer_stride", b.column_stride)
            .size("b_inner_stride", b.row_stride)
            .size("c_offset", c.offset)
            .size("c_batch_stride", c.batch_stride)
            .size("c_row_stride", c.row_stride)
            .size("bias_batch_stride", bias_batch_stride)
    })
}
