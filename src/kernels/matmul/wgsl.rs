//! The launcher of `gemm/matmul.wgsl`.

use super::Matrix;
use crate::Result;
use crate::gpu::Shader;
use crate::kernels::gemm::wgsl::{Gemm, Vectors, aligned, gemm_shader};
use crate::kernels::gemm::{Dims, Epilogue};

static MATMUL: Shader = gemm_shader!(
    "gemm/matmul",
    a: ["inner", "outer", "none"],
    b: ["inner", "outer", "none"],
    epilogue: ["plain", "bias", "accumulate", "partial"]
);

pub(crate) static SHADERS: &[&Shader] = &[&MATMUL];

impl Matrix<'_> {
    /// How to load it as an operand with `outer` rows and `inner` columns.
    fn vectors(&self, outer: usize, inner: usize) -> Vectors {
        match (self.row_stride, self.column_stride) {
            (stride, 1) if aligned(&[self.offset, self.batch_stride, stride, inner]) => Vectors::Inner,
            (1, stride) => Vectors::Outer.if_aligned(&[self.offset, self.batch_stride, stride, outer]),
            _ => Vectors::None,
        }
    }
}

pub(super) fn matmul_into(dims: Dims, a: Matrix, b: Matrix, c: Matrix, epilogue: Epilogue) -> Result<()> {
    let Dims { m, n, k, .. } = dims;
    let bias_batch_stride = if epilogue.bias.is_some_and(|bias| bias.len() > n) { n } else { 0 };
    let gemm = Gemm {
        dims,
        a: (a.buffer, a.vectors(m, k)),
        b: (b.buffer, b.t().vectors(n, k)),
        c: c.buffer,
        c_aligned: aligned(&[c.offset, c.batch_stride, c.row_stride]),
        epilogue,
        flops: dims.flops(),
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
