//! Blocked, batched Cholesky factorisation, triangular solves and the log-determinant.
//!
//! A workgroup factors and inverts each diagonal block, so a matrix of one block takes one workgroup. Everything
//! else is a matrix product. No product reads the buffer that it writes, which wgpu forbids: each step updates a
//! work buffer from the result so far, then extends the result from the work buffer.

use super::elementwise::filled;
use super::gemm::{Dims, Epilogue};
use super::matmul::{Matrix, matmul_into};
use super::reduce::sum;
use crate::Result;
use crate::gpu::{Buffer, Shader, TileFamily, shader};

pub(super) static CHOLESKY_BLOCK: Shader = shader!("linalg/cholesky_block", block: ["32", "64"]);
pub(super) static DIAGONAL: Shader = shader!("linalg/diagonal", term: ["value", "log"]);

/// The lower-triangular factors L of a batch of matrices L L'.
pub(crate) struct Cholesky {
    pub factors: Buffer,
    block_inverses: Buffer,
    batches: usize,
    n: usize,
    block: usize,
}

impl Cholesky {
    /// Factors `batches` symmetric n x n matrices, which it overwrites. A failure sets a bit in `faults`.
    pub fn new(matrices: Buffer, batches: usize, n: usize, faults: &Buffer) -> Result<Self> {
        let gpu = matrices.gpu();
        // Work inside a block is scalar, which is dear on a software driver; on a GPU, dispatches are.
        let (block, block_name) = if gpu.family() == TileFamily::Register { (32, "32") } else { (64, "64") };
        let (factors, block_inverses) = (filled(gpu, matrices.len(), 0.0)?, gpu.alloc(batches * n * block)?);
        let this = Self { factors, block_inverses, batches, n, block };
        let (work, l) = (Matrix::new(&matrices, n, n), this.matrix());
        for (start, size) in this.blocks() {
            if start > 0 {
                let dims = Dims { batches, m: n - start, n: size, k: start };
                matmul_into(dims, l.at(start, 0), l.at(start, 0).t(), work.at(start, start), Epilogue::SUBTRACT)?;
            }
            gpu.launch(&CHOLESKY_BLOCK)
                .option("block", block_name)
                .buffer("matrices", &matrices)
                .buffer("factors", &this.factors)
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

    /// L^-1 B, for right sides `[batches, n, columns]`, which it overwrites.
    pub fn solve(&self, sides: Buffer, columns: usize) -> Result<Buffer> {
        self.substitute(sides, columns, false)
    }

    /// L'^-1 B, for right sides `[batches, n, columns]`, which it overwrites.
    pub fn solve_transposed(&self, sides: Buffer, columns: usize) -> Result<Buffer> {
        self.substitute(sides, columns, true)
    }

    /// The log-determinant of each L L'.
    pub fn log_determinants(&self) -> Result<Buffer> {
        sum(&diagonals("log", &self.factors, self.batches, self.n)?, [self.batches, self.n, 1], 2.0)
    }

    fn substitute(&self, sides: Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        let solutions = sides.gpu().alloc(sides.len())?;
        let (work, x) = (Matrix::new(&sides, self.n, columns), Matrix::new(&solutions, self.n, columns));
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
        Matrix::new(&self.factors, self.n, self.n)
    }

    fn inverse(&self, start: usize) -> Matrix<'_> {
        Matrix::new(&self.block_inverses, self.n, self.block).at(start, 0)
    }
}

pub(crate) fn traces(matrices: &Buffer, batches: usize, n: usize) -> Result<Buffer> {
    sum(&diagonals("value", matrices, batches, n)?, [batches, n, 1], 1.0)
}

fn diagonals(term: &str, matrices: &Buffer, batches: usize, n: usize) -> Result<Buffer> {
    let result = matrices.gpu().alloc(batches * n)?;
    let launch = matrices.gpu().launch(&DIAGONAL).option("term", term);
    launch
        .buffer("matrices", matrices)
        .buffer("result", &result)
        .size("n", n)
        .moves(2 * result.len())
        .threads(result.len())?;
    Ok(result)
}
