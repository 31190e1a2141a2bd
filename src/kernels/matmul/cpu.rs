//! Native products of matrices.

use super::Matrix;
use crate::Result;
use crate::kernels::gemm::cpu::{Finish, Product, Region, Strided, multiply};
use crate::kernels::gemm::{Dims, Epilogue};

impl Matrix<'_> {
    /// One matrix of the batch, given the `values` of its buffer.
    fn strided<'v>(&self, values: &'v [f32], batch: usize) -> Strided<'v> {
        let values = values.get(self.offset + batch * self.batch_stride..).unwrap_or_default();
        Strided { values, row_stride: self.row_stride, column_stride: self.column_stride }
    }
}

pub(super) fn matmul_into(dims: Dims, a: Matrix, b: Matrix, c: Matrix, epilogue: Epilogue) -> Result<()> {
    let Dims { batches, m, n, k } = dims;
    if batches * m * n == 0 {
        return Ok(());
    }
    // A single column would use one lane in each vector. Its transpose is a row, and lies in memory the same way.
    if n == 1 && m > 1 && a.row_stride == 1 && c.row_stride == 1 && epilogue.bias.is_none() {
        return matmul_into(Dims { m: 1, n: m, ..dims }, b.t(), a.t(), Matrix { row_stride: m, ..c }, epilogue);
    }
    let shape = dims.shape();
    let elements = a.buffer.len().min(batches * m * k) + b.buffer.len().min(batches * k * n) + batches * m * n;
    let call = c.buffer.gpu().call("gemm/matmul", &shape).flops(dims.flops()).moves(elements);
    call.run([Some(a.buffer), Some(b.buffer), epilogue.bias], [c.buffer], |cpu, [left, right, bias], [result]| {
        let result_stride = if batches == 1 { result.len() } else { c.batch_stride };
        let results = result[c.offset..].chunks_mut(result_stride);
        let products = (0..batches).zip(results).map(|(batch, result)| Product {
            left: a.strided(left, batch).into(),
            right: b.strided(right, batch),
            finish: Finish::new(epilogue, if bias.len() > n { &bias[batch * n..] } else { bias }),
            result: Region::new(result, [m, n], c.row_stride),
        });
        multiply(cpu, dims, products);
    })
}
