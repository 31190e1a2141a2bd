//! Native Cholesky factorisation and triangular solves.
//!
//! Both are made of one step, [`substitution`], which runs at nearly the speed of a product. [`strips`] describes how
//! the factor is stored so that this step never has to copy it.

mod factorisation;
mod strips;
mod substitution;

use std::sync::atomic::{AtomicU32, Ordering};

use self::strips::{STRIP, Strips};
use self::substitution::{Sides, solve_rows};
use crate::Result;
use crate::gpu::{Buffer, Cpu};
use crate::kernels::gemm::cpu::{FLOPS_PER_CYCLE, Region, Strided, TILE_COLUMNS, TILE_ROWS};
use crate::kernels::simd::{MAX_LANES, Scratch, Vector, vectorised};

pub(super) struct Factors {
    /// The transposes of the factors, one after another.
    upper: Buffer,
    strips: Strips,
    batches: usize,
}

impl Factors {
    pub fn new(matrices: &Buffer, batches: usize, n: usize, faults: &Buffer) -> Result<Self> {
        let strips = Strips::new(n);
        let upper = matrices.gpu().alloc_padded(batches * strips.len())?;
        let shape = [batches, n];
        let flops = batches * n * n * n / 3;
        let call = matrices.gpu().call("linalg/cholesky", &shape).flops(flops);
        call.run([matrices], [&upper, faults], |cpu, [matrices], [upper, faults]| {
            let found = AtomicU32::new(faults[0].to_bits());
            let jobs = matrices.chunks(n * n).zip(upper.chunks_mut(strips.len()));
            cpu.each_if_large(batches * 100 * n + flops / FLOPS_PER_CYCLE, jobs, |(matrix, upper)| {
                found.fetch_or(factorisation::factor(cpu, &strips, matrix, upper), Ordering::Relaxed);
            });
            faults[0] = f32::from_bits(found.into_inner());
        })?;
        Ok(Self { upper, strips, batches })
    }

    pub fn lower(&self) -> Result<Buffer> {
        let strips = &self.strips;
        let n = self.strips.n;
        let lower = self.upper.gpu().alloc(self.batches * n * n)?;
        lower.gpu().call("linalg/lower", &[self.batches, n]).run(
            [&self.upper],
            [&lower],
            |cpu, [upper], [lower]| {
                let matrices = upper.chunks(strips.len()).zip(lower.chunks_mut(n * n));
                let jobs = matrices
                    .flat_map(|(upper, lower)| lower.chunks_mut(STRIP * n).enumerate().zip(std::iter::repeat(upper)));
                cpu.each_if_large(upper.len(), jobs, |((strip, rows), upper)| {
                    let (first, height) = (strip * STRIP, rows.len() / n);
                    let transposed = Strided::row_major(&upper[strips::start_of(strip)..], STRIP).t();
                    transposed.pack(cpu, [height, first + height], rows, n);
                    rows.chunks_mut(n)
                        .zip(first..)
                        .for_each(|(row, diagonal)| row[diagonal + 1..first + height].fill(0.0));
                });
            },
        )?;
        Ok(lower)
    }

    pub fn log_determinants(&self, result: &Buffer) -> Result<()> {
        let strips = &self.strips;
        let n = self.strips.n;
        let shape = [self.batches, n];
        let call = result.gpu().call("linalg/diagonal", &shape).variant(&["log"]).moves(self.batches * (n + 1));
        call.run([&self.upper], [result], |_, [upper], [result]| {
            for (upper, result) in upper.chunks(strips.len()).zip(result) {
                *result = 2.0 * (0..n).map(|i| f64::from(strips.upper(upper).at(i, i).ln())).sum::<f64>() as f32;
            }
        })
    }

    /// Solves in place. Columns are independent, so each thread takes some.
    pub fn substitute(&self, sides: Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        let strips = &self.strips;
        let n = self.strips.n;
        let shape = [self.batches, n, columns];
        let flops = sides.len() * n;
        let variant = [if transposed { "transposed" } else { "plain" }];
        let call = sides.gpu().call("linalg/solve", &shape).variant(&variant).flops(flops);
        call.run([&self.upper], [&sides], |cpu, [upper], [sides]| {
            let matrices = upper.chunks(strips.len()).zip(sides.chunks_mut((n * columns).max(1)));
            let jobs = matrices.flat_map(|(upper, sides)| {
                Region::new(sides, [n, columns], columns).split([n, TILE_COLUMNS]).map(move |(_, part)| (upper, part))
            });
            cpu.each_if_large(flops / FLOPS_PER_CYCLE, jobs, |(upper, part)| {
                solve(cpu, strips, upper, transposed, part)
            });
        })?;
        Ok(sides)
    }
}

fn solve(cpu: &Cpu, strips: &Strips, upper: &[f32], transposed: bool, mut part: Region) {
    let (columns, rows) = (part.columns(), strips.padded_rows());
    let row_stride = columns.next_multiple_of(MAX_LANES);
    let mut scratch = Scratch::take();
    let values = scratch.room(rows * row_stride);
    vectorised!(cpu, copy_in(&mut part, values, row_stride));
    if transposed {
        solve_rows(cpu, strips.upper(upper), Sides { values, row_stride, columns }, 0..rows, 0..rows);
    } else {
        // Zeros above stay zeros, which halves the work on the columns of an identity.
        let zero_rows = values.iter().take_while(|&&value| value == 0.0).count() / row_stride;
        let unknown = zero_rows / TILE_ROWS * TILE_ROWS..rows;
        solve_rows(cpu, strips.lower(upper), Sides { values, row_stride, columns }, unknown.clone(), unknown);
    }
    vectorised!(cpu, copy_out(values, row_stride, &mut part));
}

/// Fills `values` with the rows of `part`, and zeros beside and below them.
#[inline(always)]
fn copy_in<V: Vector>(part: &mut Region, values: &mut [f32], row_stride: usize) {
    for (row, target) in values.chunks_mut(row_stride).enumerate() {
        let source = if row < part.rows() { part.row(row) } else { &mut [] };
        for at in V::starts(row_stride) {
            let vector = if at < source.len() { V::load(&source[at..]) } else { V::zero() };
            vector.store(&mut target[at..]);
        }
    }
}

#[inline(always)]
fn copy_out<V: Vector>(values: &[f32], row_stride: usize, part: &mut Region) {
    for (row, source) in values.chunks(row_stride).take(part.rows()).enumerate() {
        for (source, target) in source.chunks(V::LANES).zip(part.row(row).chunks_mut(V::LANES)) {
            V::load(source).store(target);
        }
    }
}

pub(super) fn traces(matrices: &Buffer, [n, columns]: [usize; 2], result: &Buffer) -> Result<()> {
    let shape = [result.len(), n];
    let call = result.gpu().call("linalg/diagonal", &shape).variant(&["value"]).moves(result.len() * (n + 1));
    call.run([matrices], [result], |_, [matrices], [result]| {
        for (matrix, trace) in matrices.chunks(n * columns).zip(result) {
            *trace = (0..n).map(|i| f64::from(matrix[i * columns + i])).sum::<f64>() as f32;
        }
    })
}
