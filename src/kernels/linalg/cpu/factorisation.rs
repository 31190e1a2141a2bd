//! Factoring one matrix A as U'U, a band of rows at a time.
//!
//! Once the first strips of U are finished, the same band of every later strip is a forward substitution with them,
//! and those run side by side. The next strip then lacks only its square on the diagonal. Its thread does that at once,
//! so that the others need not wait for it in the next round.

use std::sync::atomic::{AtomicU32, Ordering};

use super::strips::{STRIP, Strips, start_of};
use super::substitution::{Sides, solve_rows};
use crate::gpu::Cpu;
use crate::kernels::gemm::cpu::{
    FLOPS_PER_CYCLE, Panel, Strided, TILE_ROWS, Terms, for_width, most_vectors, multiply_deep_tile,
};
use crate::kernels::optim::{NOT_FINITE, NOT_POSITIVE_DEFINITE};
use crate::kernels::simd::{Vector, vectorised};

/// Fills `upper`, and returns the fault bits.
pub(super) fn factor(cpu: &Cpu, strips: &Strips, matrix: &[f32], upper: &mut [f32]) -> u32 {
    let n = strips.n;
    let copy_square = |band: usize, strip: usize, values: &mut [f32]| {
        let (top, left) = (band * STRIP, strip * STRIP);
        let size = [STRIP.min(n - top), STRIP.min(n - left)];
        // Like the shader, this reads only the lower triangle.
        Strided::row_major(matrix, n).t().at(top, left).pack(cpu, size, &mut values[top * STRIP..], STRIP);
    };
    let finish_strip = |strip: usize, values: &mut [f32]| {
        copy_square(strip, strip, values);
        let end = strips.padded_rows().min((strip + 1) * STRIP);
        for padding in n..end {
            let row = &mut values[padding * STRIP..][..STRIP];
            row.fill(0.0);
            row[padding % STRIP] = 1.0;
        }
        vectorised!(cpu, factor_square(strips, values, strip * STRIP, end))
    };

    let faults = AtomicU32::new(finish_strip(0, upper));
    for band in 0..strips.count() - 1 {
        let (finished, mut rest) = upper.split_at_mut(start_of(band + 1));
        let later = (band + 1..strips.count()).map(|strip| {
            let len = rest.len().min(start_of(strip + 1) - start_of(strip));
            (strip, rest.split_off_mut(..len).unwrap_or_default())
        });
        let rows = band * STRIP..(band + 1) * STRIP;
        let cycles = (strips.count() - band - 1) * 2 * STRIP * STRIP * rows.end / FLOPS_PER_CYCLE;
        cpu.each_if_large(cycles, later, |(strip, values)| {
            copy_square(band, strip, values);
            let sides = Sides { values, row_stride: STRIP, columns: STRIP.min(strips.padded_rows() - strip * STRIP) };
            solve_rows(cpu, strips.lower(finished), sides, 0..rows.end, rows.clone());
            if strip == band + 1 {
                faults.fetch_or(finish_strip(strip, values), Ordering::Relaxed);
            }
        });
    }
    faults.into_inner()
}

/// Factors the rows from `first` to `end` of a strip, which are its square on the diagonal. Returns the fault bits.
#[inline(always)]
fn factor_square<V: Vector>(strips: &Strips, strip: &mut [f32], first: usize, end: usize) -> u32 {
    let columns = (end - first).next_multiple_of(V::LANES);
    let mut faults = 0;
    for top in (first..end).step_by(TILE_ROWS) {
        let diagonal = top - first;
        let leftmost = diagonal / V::LANES * V::LANES;
        let above = Terms::at(&strips.row_offsets[..top]);
        for column in (leftmost..columns).step_by(most_vectors::<V>() * V::LANES) {
            for_width!(columns - column, subtract_rows_above::<V>(strip, above, [top, column], diagonal));
        }
        let tile = &mut strip[top * STRIP..][..TILE_ROWS * STRIP];
        for turn in 0..TILE_ROWS {
            let (row, below) = tile[turn * STRIP..].split_at_mut(STRIP);
            let pivot = row[diagonal + turn];
            if !(pivot.is_finite() && pivot > 0.0) {
                // A row of the identity lets the rest end quietly. The fault bit keeps the result from being used.
                faults |= if pivot.is_finite() { NOT_POSITIVE_DEFINITE } else { NOT_FINITE };
                row.fill(0.0);
                row[diagonal + turn] = 1.0;
                continue;
            }
            let inverse_root = pivot.sqrt().recip();
            for (later, other) in (diagonal + turn + 1..).zip(below.chunks_exact_mut(STRIP)) {
                let factor = V::splat(-row[later] * inverse_root);
                for at in (leftmost..columns).step_by(V::LANES) {
                    factor.mul_add(V::load(&row[at..]) * inverse_root, V::load(&other[at..])).store(&mut other[at..]);
                }
            }
            for at in (leftmost..columns).step_by(V::LANES) {
                (V::load(&row[at..]) * inverse_root).store(&mut row[at..]);
            }
        }
    }
    faults
}

/// Takes from a tile what the finished rows above it account for. The strip is both operands of that product.
#[inline(always)]
fn subtract_rows_above<V: Vector, const WIDTH: usize>(
    strip: &mut [f32],
    above: Terms,
    [top, column]: [usize; 2],
    diagonal: usize,
) {
    let own_columns = std::array::from_fn(|row| (diagonal + row) as u32);
    let sums = multiply_deep_tile::<V, WIDTH>(
        strip,
        own_columns,
        above,
        Panel { values: &strip[column..], row_stride: STRIP },
    );
    for (row, sums) in (top..).zip(sums) {
        let row = &mut strip[row * STRIP + column..][..WIDTH * V::LANES];
        for (values, sum) in row.chunks_exact_mut(V::LANES).zip(sums) {
            (V::load(values) - sum).store(values);
        }
    }
}
