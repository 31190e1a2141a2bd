//! One thread's part of a product, cut to fit its caches.
//!
//! A block of the right operand is packed into panels, and stays in the second-level cache. Six rows of the left
//! operand stay in the first, while they meet every panel.

use std::ops::Range;

use super::operands::{Axis, Left, Strided};
use super::region::Region;
use super::tile::{Panel, TILE_ROWS, Terms, for_width, most_vectors, multiply_tile};
use super::{Finish, MAX_COLUMNS};
use crate::gpu::Cpu;
use crate::kernels::simd::{Math, Scratch, Vector, vectorised};

/// With [`MAX_COLUMNS`], a block of 384 KiB.
const MAX_TERMS: usize = 384;

/// Rows whose offsets are listed together: whole tiles, and whole vectors.
const GROUP_ROWS: usize = 8 * TILE_ROWS;

/// Rows that are this many floats apart, or more, crowd into a few sets of the cache and are worth a copy.
const FAR_STRIDE: usize = 256;

/// A rectangle of a product, summed over some of its terms.
pub(crate) struct Block<'a> {
    pub left: Left<'a>,
    /// The row of `left` that belongs to the first row of `result`.
    pub first_row: usize,
    /// Starts at the column that belongs to the first of `result`, as the bias does.
    pub right: Strided<'a>,
    pub terms: Range<usize>,
    pub finish: Finish<'a>,
    pub result: Region<'a>,
}

impl Block<'_> {
    /// Computes it on this thread.
    pub fn multiply(self, cpu: &Cpu) {
        let Self { left, first_row, right, terms, finish, result } = self;
        // The depth of a pass fixes the order of each sum, so it depends on the number of terms alone.
        let passes = terms.len().div_ceil(MAX_TERMS).max(1);
        let depth = terms.len().div_ceil(passes).next_multiple_of(16);
        let height = result.rows().max(1);
        for ([_, column], mut result) in result.split([height, MAX_COLUMNS]) {
            for pass in 0..passes {
                let first_term = terms.end.min(terms.start + pass * depth);
                let terms = first_term..terms.end.min(first_term + depth);
                let finish = Finish {
                    bias: finish.bias.filter(|_| pass == 0).map(|bias| &bias[column..]),
                    accumulate: finish.accumulate || pass > 0,
                    relu: finish.relu && pass + 1 == passes,
                    gelu: finish.gelu && pass + 1 == passes,
                    ..finish
                };
                let right = right.at(first_term, column);
                vectorised!(cpu, multiply_pass(cpu, left, first_row, right, terms, finish, &mut result));
            }
        }
    }
}

#[inline(always)]
fn multiply_pass<V: Vector>(
    cpu: &Cpu,
    left: Left,
    first_row: usize,
    right: Strided,
    terms: Range<usize>,
    finish: Finish,
    result: &mut Region,
) {
    let rows = result.rows();
    let columns = result.columns();
    let depth = terms.len();
    let mut right_scratch = Scratch::take();
    let panels = panels::<V>(cpu, right, [depth, columns], rows, &mut right_scratch);
    let panel_width = most_vectors::<V>() * V::LANES;

    let far_stride = left.terms.stride().filter(|&stride| stride >= FAR_STRIDE && left.rows.stride() == Some(1));
    let mut left_scratch = Scratch::take();
    let mut term_offsets = [0; MAX_TERMS];
    match far_stride {
        Some(_) => Axis::strided(GROUP_ROWS).list(0, &mut term_offsets[..depth]),
        None => left.terms.list(terms.start, &mut term_offsets[..depth]),
    }
    let term_offsets = Terms::at(&term_offsets[..depth]);

    for top in (0..rows).step_by(GROUP_ROWS) {
        let height = GROUP_ROWS.min(rows - top);
        let mut row_offsets = [0; GROUP_ROWS];
        let values = if let Some(stride) = far_stride {
            let copy = left_scratch.room(depth * GROUP_ROWS);
            let transposed = Strided::row_major(left.values, stride).at(terms.start, first_row + top);
            transposed.pack(cpu, [depth, height], copy, GROUP_ROWS);
            Axis::strided(1).list(0, &mut row_offsets[..height]);
            copy
        } else {
            left.rows.list(first_row + top, &mut row_offsets[..height]);
            left.values
        };
        // A last, short tile also computes the rows at offset 0, and drops them.
        for (tile, &rows) in row_offsets.as_chunks().0[..height.div_ceil(TILE_ROWS)].iter().enumerate() {
            for (index, &panel) in panels.iter().enumerate() {
                let corner = [top + tile * TILE_ROWS, index * panel_width];
                for_width!(
                    columns - corner[1],
                    fill_tile::<V>(values, rows, term_offsets, panel, finish, result, corner)
                );
            }
        }
        if finish.gelu {
            for row in top..top + height {
                for values in result.row(row).chunks_mut(V::LANES) {
                    V::load(values).gelu().store(values);
                }
            }
        }
    }
}

/// The right operand in panels of one tile's width. It is read where it lies if a copy would not pay.
#[inline(always)]
fn panels<'a, V: Vector>(
    cpu: &Cpu,
    right: Strided<'a>,
    [depth, columns]: [usize; 2],
    rows: usize,
    scratch: &'a mut Scratch,
) -> Vec<Panel<'a>> {
    let panel_width = most_vectors::<V>() * V::LANES;
    let firsts = (0..columns).step_by(panel_width);
    let has_whole_vectors = right.column_stride == 1 && columns.is_multiple_of(V::LANES);
    if depth == 0 || (has_whole_vectors && (right.row_stride <= 2 * panel_width || rows <= 2 * TILE_ROWS)) {
        return firsts.map(|first| Panel { values: right.at(0, first).values, row_stride: right.row_stride }).collect();
    }
    let room = scratch.room(depth * columns.next_multiple_of(V::LANES));
    let pack = |(first, values): (usize, &'a mut [f32])| {
        let row_stride = values.len() / depth;
        right.at(0, first).pack(cpu, [depth, panel_width.min(columns - first)], values, row_stride);
        Panel { values, row_stride }
    };
    firsts.zip(room.chunks_mut(depth * panel_width)).map(pack).collect()
}

#[inline(always)]
fn fill_tile<V: Vector, const WIDTH: usize>(
    left: &[f32],
    rows: [u32; TILE_ROWS],
    terms: Terms,
    panel: Panel,
    finish: Finish,
    result: &mut Region,
    [top, first_column]: [usize; 2],
) {
    let sums = multiply_tile::<V, WIDTH>(left, rows, terms, panel);
    let mut biases = [V::zero(); WIDTH];
    if let Some(bias) = finish.bias {
        for (index, vector) in biases.iter_mut().enumerate() {
            *vector = V::load(&bias[first_column + index * V::LANES..]);
        }
    }
    for (row, sums) in (top..result.rows()).zip(sums) {
        // Only the last vector can be short, and this split lets the compiler see it.
        let (whole, last) = result.row(row)[first_column..].split_at_mut((WIDTH - 1) * V::LANES);
        for index in 0..WIDTH {
            let target = if index + 1 < WIDTH { &mut whole[index * V::LANES..] } else { &mut *last };
            let addend = if finish.accumulate { V::load(target) } else { biases[index] };
            let value = sums[index].mul_add(V::splat(finish.scale), addend);
            if finish.relu { value.at_least(0.0) } else { value }.store(target);
        }
    }
}
