//! Forward and back substitution, a tile at a time.
//!
//! For six rows, the part of each equation that is already known is a tile of a product. That leaves a triangle of
//! six by six, which is solved while the tile is still in registers.

use std::ops::Range;

use super::strips::Triangle;
use crate::gpu::Cpu;
use crate::kernels::gemm::cpu::{Panel, TILE_ROWS, Terms, for_width, most_vectors, multiply_deep_tile};
use crate::kernels::simd::{Vector, vectorised};

/// Right sides that become solutions, row by row. Each row has room for whole vectors.
pub(super) struct Sides<'a> {
    pub values: &'a mut [f32],
    pub row_stride: usize,
    pub columns: usize,
}

/// Solves for the rows `unknown` of the system that `triangle` makes with the rows `system`. Those that they depend on
/// must be solved already. Both ranges are whole tiles.
pub(super) fn solve_rows(cpu: &Cpu, triangle: Triangle, sides: Sides, system: Range<usize>, unknown: Range<usize>) {
    vectorised!(cpu, solve_tiles(triangle, sides, system, unknown));
}

#[inline(always)]
fn solve_tiles<V: Vector>(triangle: Triangle, mut sides: Sides, system: Range<usize>, unknown: Range<usize>) {
    for done in (0..unknown.len()).step_by(TILE_ROWS) {
        // The tile's rows, in the order that they can be solved in.
        let (rows, known) = if triangle.is_lower {
            let first = unknown.start + done;
            (std::array::from_fn(|index| first + index), system.start..first)
        } else {
            let end = unknown.end - done;
            (std::array::from_fn(|index| end - 1 - index), end..system.end)
        };
        let terms = Terms::at(&triangle.columns[known.clone()]);
        for column in (0..sides.columns).step_by(most_vectors::<V>() * V::LANES) {
            for_width!(
                sides.columns - column,
                solve_tile::<V>(triangle, rows, terms, &mut sides, [known.start, column])
            );
        }
    }
}

#[inline(always)]
fn solve_tile<V: Vector, const WIDTH: usize>(
    triangle: Triangle,
    rows: [usize; TILE_ROWS],
    terms: Terms,
    sides: &mut Sides,
    [first_known, column]: [usize; 2],
) {
    let row_stride = sides.row_stride;
    let known = Panel { values: sides.values.get(first_known * row_stride + column..).unwrap_or_default(), row_stride };
    let mut tile = multiply_deep_tile::<V, WIDTH>(triangle.values, rows.map(|row| triangle.rows[row]), terms, known);
    // Until its turn a row of the tile holds the known part of its equation, and afterwards its solution.
    for turn in 0..TILE_ROWS {
        let inverse = triangle.at(rows[turn], rows[turn]).recip();
        let row = &mut sides.values[rows[turn] * row_stride + column..][..WIDTH * V::LANES];
        for (index, values) in row.chunks_exact_mut(V::LANES).enumerate() {
            tile[turn][index] = (V::load(values) - tile[turn][index]) * inverse;
            tile[turn][index].store(values);
        }
        let solution = tile[turn];
        for later in turn + 1..TILE_ROWS {
            let factor = V::splat(triangle.at(rows[later], rows[turn]));
            for (sum, solved) in tile[later].iter_mut().zip(solution) {
                *sum = factor.mul_add(solved, *sum);
            }
        }
    }
}
