//! Batched matrix products. For `C = A B`: `dA = dC B'` and `dB = A' dC`.

use super::{mismatch, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::gpu::Buffer;
use crate::kernels::gemm::{Dims, Epilogue};
use crate::kernels::matmul::{Matrix, matmul};
use crate::kernels::reduce::sum;

/// Which operands of a product are read transposed. No transpose is ever built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transpose {
    /// `A B`.
    Neither,
    /// `A' B`.
    Left,
    /// `A B'`.
    Right,
    /// `A' B'`.
    Both,
}

impl Tensor {
    /// The matrix product. Each operand is `[rows, columns]` or `[batch, rows, columns]`, and a single matrix is
    /// shared by the other operand's whole batch.
    pub fn matmul(&self, other: &Self, transpose: Transpose) -> Result<Self> {
        let product = Product::new("matmul", self, other, transpose)?;
        let result = product.forward(Epilogue::NONE)?;
        let shape = product.shape.clone();
        Self::from_op("matmul", [self, other], result, &shape, move |d, wanted| product.backward(&d, wanted))
    }
}

struct Operand {
    buffer: Buffer,
    batches: usize,
    stored: [usize; 2],
    transposed: bool,
}

impl Operand {
    fn new(tensor: &Tensor, transposed: bool) -> Option<Self> {
        let (batches, stored) = match tensor.shape[..] {
            [rows, columns] => (1, [rows, columns]),
            [batches, rows, columns] => (batches, [rows, columns]),
            _ => return None,
        };
        Some(Self { buffer: tensor.buffer.clone(), batches, stored, transposed })
    }

    fn size(&self) -> [usize; 2] {
        if self.transposed { [self.stored[1], self.stored[0]] } else { self.stored }
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.buffer, self.stored[0], self.stored[1]).t_if(self.transposed)
    }

    /// Its gradient, `left right`, in the layout that it is stored in.
    fn gradient(&self, batches: usize, left: Matrix, right: Matrix, k: usize) -> Result<Buffer> {
        let [m, n] = self.stored;
        let (left, right) = if self.transposed { (right.t(), left.t()) } else { (left, right) };
        let each = matmul(Dims { batches, m, n, k }, left, right, Epilogue::NONE)?;
        if self.batches == batches { Ok(each) } else { sum(&each, [1, batches, m * n], 1.0) }
    }
}

/// A product whose shapes have been checked.
pub(super) struct Product {
    a: Operand,
    b: Operand,
    pub dims: Dims,
    pub shape: Vec<usize>,
}

impl Product {
    pub fn new(op: &'static str, left: &Tensor, right: &Tensor, transpose: Transpose) -> Result<Self> {
        let (left_transposed, right_transposed) = match transpose {
            Transpose::Neither => (false, false),
            Transpose::Left => (true, false),
            Transpose::Right => (false, true),
            Transpose::Both => (true, true),
        };
        let (a, b) = (Operand::new(left, left_transposed), Operand::new(right, right_transposed));
        let fitting = a.zip(b).filter(|(a, b)| {
            a.size()[1] == b.size()[0] && (a.batches == b.batches || a.batches == 1 || b.batches == 1)
        });
        let Some((a, b)) = fitting else {
            let expected = format!("matrices or batches of them that multiply (transposed: {transpose:?})");
            return Err(mismatch(op, &expected, &[left, right]));
        };
        let batches = if a.batches == 1 { b.batches } else { a.batches };
        let dims = Dims { batches, m: a.size()[0], n: b.size()[1], k: a.size()[1] };
        let rank = left.shape.len().max(right.shape.len());
        let shape = [batches, dims.m, dims.n][3 - rank..].to_vec();
        element_count(op, &shape)?;
        Ok(Self { a, b, dims, shape })
    }

    pub fn forward(&self, epilogue: Epilogue) -> Result<Buffer> {
        matmul(self.dims, self.a.matrix(), self.b.matrix(), epilogue)
    }

    pub fn backward(&self, d: &Buffer, wanted: [bool; 2]) -> Result<[Option<Buffer>; 2]> {
        let Dims { batches, m, n, .. } = self.dims;
        let d = Matrix::new(d, m, n);
        Ok([
            when(wanted[0], || self.a.gradient(batches, d, self.b.matrix().t(), n))?,
            when(wanted[1], || self.b.gradient(batches, self.a.matrix().t(), d, m))?,
        ])
    }
}
