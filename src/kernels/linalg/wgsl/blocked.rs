//! Blocked Cholesky factorisation and triangular solves, in WGSL.
//!
//! A workgroup factors and inverts each diagonal block, so a matrix of one block takes one workgroup. Everything
//! else is a matrix product. No product reads the buffer that it writes, which wgpu forbids: each step updates a
//! work buffer from the result so far, then extends the result from the work buffer.

use crate::Result;
use crate::gpu::{Buffer, Shader, TileFamily, shader};
use crate::kernels::elementwise::filled;
use crate::kernels::gemm::{Dims, Epilogue};
use crate::kernels::matmul::{Matrix, matmul_into};

pub(super) static CHOLESKY_BLOCK: Shader = shader!("linalg/cholesky_block", block: ["32", "64"]);

pub(crate) struct Blocked {
    pub lower: Buffer,
    block_inverses: Buffer,
    batches: usize,
    n: usize,
    block: usize,
}

impl Blocked {
    pub fn new(matrices: Buffer, batches: usize, n: usize, faults: &Buffer) -> Result<Self> {
        let gpu = matrices.gpu();
        // Work inside a block is scalar, which is dear on a software driver; on a GPU, dispatches are.
        let (block, block_name) = match gpu.family() {
            TileFamily::Register => (32, "32"),
            TileFamily::Workgroup => (64, "64"),
        };
        let lower = filled(gpu, matrices.len(), 0.0)?;
        let block_inverses = gpu.alloc(batches * n * block)?;
        let this = Self { lower, block_inverses, batches, n, block };
        let work = Matrix::new(&matrices, n, n);
        let l = this.matrix();
        for (start, size) in this.blocks() {
            if start > 0 {
                let dims = Dims { batches, m: n - start, n: size, k: start };
                matmul_into(dims, l.at(start, 0), l.at(start, 0).t(), work.at(start, start), Epilogue::SUBTRACT)?;
            }
            gpu.launch(&CHOLESKY_BLOCK)
                .option("block", block_name)
                .buffer("matrices", &matrices)
                .buffer("factors", &this.lower)
                .buffer("inverses", &this.block_inverses)
                .buffer("faults", faults)
                .size("n", n)
                .size("start", start)
                .size("size", size)
                .shape(&[batches, size])
                .flops(batches * 2 * size.pow(3) / 3)
                .moves(batches * 3 * size * size)
                .groups(batches)?;
            let below = start + size;
            let dims = Dims { batches, m: n - below, n: size, k: size };
            matmul_into(dims, work.at(below, start), this.inverse(start).t(), l.at(below, start), Epilogue::NONE)?;
        }
        Ok(this)
    }

    pub fn substitute(&self, sides: Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        let solutions = sides.gpu().alloc(sides.len())?;
        let work = Matrix::new(&sides, self.n, columns);
        let x = Matrix::new(&solutions, self.n, columns);
        let triangle = self.matrix().t_if(transposed);
        let mut blocks: Vec<_> = self.blocks().collect();
        if transposed {
            blocks.reverse();
        }
        for (start, size) in blocks {
            let solved = if transposed { start + size..self.n } else { 0..start };
            let dims = |k| Dims { batches: self.batches, m: size, n: columns, k };
            if !solved.is_empty() {
                let (a, b) = (triangle.at(start, solved.start), x.at(solved.start, 0));
                matmul_into(dims(solved.len()), a, b, work.at(start, 0), Epilogue::SUBTRACT)?;
            }
            let inverse = self.inverse(start).t_if(transposed);
            matmul_into(dims(size), inverse, work.at(start, 0), x.at(start, 0), Epilogue::NONE)?;
        }
        Ok(solutions)
    }

    /// Each block's first row and size.
    fn blocks(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.n).step_by(self.block).map(|start| (start, self.block.min(self.n - start)))
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.lower, self.n, self.n)
    }

    fn inverse(&self, start: usize) -> Matrix<'_> {
        Matrix::new(&self.block_inverses, self.n, self.block).at(start, 0)
    }
}
