//! Cholesky factors, log-determinants and triangular solves.

use nalgebra::DMatrix;

use super::case::Values;
use super::matmul::{matrix, rows_of};
use super::{Case, spelled};
use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Buffer;
use crate::kernels::linalg::{Cholesky, Purpose};

pub(super) fn checks() -> Vec<Case> {
    let sizes =
        [[1, 1], [3, 2], [1, 3], [2, 5], [1, 31], [2, 32], [1, 33], [1, 63], [1, 64], [2, 65], [3, 100], [1, 131]];
    let solves = [[1, 1, 1], [2, 5, 3], [1, 33, 2], [2, 68, 8], [1, 131, 5], [1, 97, 70]];
    // WGSL factors multiples of four up to 128 whole, and other sizes block by block.
    let factors = sizes.into_iter().chain([[3, 4], [2, 8], [1, 128], [1, 132]]).map(cholesky);
    factors.chain(solves.into_iter().chain([[1, 4, 1], [3, 20, 35], [1, 128, 132], [2, 132, 8]]).map(solve)).collect()
}

pub(super) fn benchmarks() -> Vec<Case> {
    let factors = [[16, 100], [1, 128], [1, 512], [1, 1024], [1, 4096]].map(cholesky);
    factors.into_iter().chain([128, 1024, 4096].map(|n| solve([1, n, 128]))).collect()
}

/// Fills a batch of n x n matrices with covariances of scattered points, plus a little noise.
pub(super) fn positive_definite(n: usize) -> impl Fn(usize, f32) -> f32 {
    move |index, _| {
        let point = |i: usize| ((index / (n * n) * n + i) as f32 * 0.618_034).fract() * 8.0;
        let row = index / n % n;
        let column = index % n;
        (-0.5 * (point(row) - point(column)).powi(2)).exp() + if row == column { 0.25 } else { 0.0 }
    }
}

/// NaN where the matrix has no factor, which fails every comparison.
pub(super) fn factor(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let n = matrix.nrows();
    matrix.cholesky().map_or_else(|| DMatrix::from_element(n, n, f64::NAN), |factor| factor.unpack())
}

pub(super) fn duplicate(tensor: &Tensor) -> Result<Buffer> {
    let copy = tensor.gpu().alloc(tensor.len())?;
    copy.copy_from(tensor.buffer());
    Ok(copy)
}

fn cholesky(size @ [batches, n]: [usize; 2]) -> Case {
    let run = move |gpu: &crate::gpu::Gpu, x: &[Tensor]| {
        let cholesky = Cholesky::new(duplicate(&x[0])?, batches, n, Purpose::Training, &gpu.zeros(1)?)?;
        let log_determinants = Tensor::from_buffer(cholesky.log_determinants()?, &[batches])?;
        Ok(vec![Tensor::from_buffer(cholesky.lower()?, x[0].shape())?, log_determinants])
    };
    let reference = move |x: &[Values]| {
        let factors: Vec<_> = (0..batches).map(|batch| factor(matrix(&x[0], batch, n, n))).collect();
        let log_determinants = factors.iter().map(|factor| 2.0 * factor.diagonal().map(f64::ln).sum());
        vec![factors.iter().flat_map(rows_of).collect(), log_determinants.collect()]
    };
    let name = format!("cholesky/{}", spelled(&size[usize::from(batches == 1)..]));
    Case::kernel(name, &[&[batches, n, n]], run, reference)
        .fill(0, positive_definite(n))
        .through_cholesky()
        .flops(batches * n * n * n / 3)
}

/// The factorisation and both solves.
fn solve(size @ [batches, n, columns]: [usize; 3]) -> Case {
    let run = move |gpu: &crate::gpu::Gpu, x: &[Tensor]| {
        let cholesky = Cholesky::new(duplicate(&x[0])?, batches, n, Purpose::Training, &gpu.zeros(1)?)?;
        let solved =
            [cholesky.solve(duplicate(&x[1])?, columns)?, cholesky.solve_transposed(duplicate(&x[1])?, columns)?];
        solved.into_iter().map(|buffer| Tensor::from_buffer(buffer, &size)).collect()
    };
    let reference = move |x: &[Values]| {
        let mut solved = vec![Vec::new(); 2];
        for batch in 0..batches {
            let factor = factor(matrix(&x[0], batch, n, n));
            let sides = matrix(&x[1], batch, n, columns);
            solved[0].extend(rows_of(&factor.solve_lower_triangular_unchecked(&sides)));
            solved[1].extend(rows_of(&factor.tr_solve_lower_triangular_unchecked(&sides)));
        }
        solved
    };
    Case::kernel(format!("solve/{}", spelled(&size)), &[&[batches, n, n], &size], run, reference)
        .fill(0, positive_definite(n))
        .through_cholesky()
        .flops(batches * n * n * (n / 3 + 2 * columns))
}
