//! The native frozen layer. In 8 bits, a job takes a few rows through all steps: rounding, the product with each panel of
//! weights, and the bias. So neither levels nor sums leave the cache.

#[cfg(target_arch = "aarch64")]
mod arm;
mod dots;
#[cfg(target_arch = "x86_64")]
mod x86;

use self::dots::ByteKernel;
use super::int8::{PANEL, words_in_row};
use super::{Dense, Int8Weights, LEVELS_IN_RANGE, Then};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::gemm::Epilogue;
use crate::kernels::gemm::cpu::{FLOPS_PER_CYCLE, Finish, Product, Region, Strided, TILE_ROWS, multiply_in_one_sum};
use crate::kernels::simd::{Math, Scratch, Vector, vectorised};

const ROWS_PER_JOB: usize = 4 * TILE_ROWS;

/// Adding this to a small number rounds it, and leaves the whole number in the lowest bits of the sum.
const ROUNDING_SHIFT: f32 = (3 << 22) as f32;

pub(super) fn forward(dense: Dense, x: &Buffer, weights: &Buffer) -> Result<Buffer> {
    let Dense { rows, inputs, outputs, bias, then } = dense;
    let result = dense.allocate_result()?;
    let shape = dense.dims().shape();
    let epilogue = Epilogue { bias: Some(bias), ..Epilogue::NONE };
    let call = x.gpu().call("dense/product", &shape).flops(dense.dims().flops());
    call.run([x, weights, bias], [&result], |cpu, [x, weights, bias], [result]| {
        let product = Product {
            left: Strided::row_major(x, inputs).into(),
            right: Strided::row_major(weights, inputs).t(),
            finish: Finish::new(epilogue, bias).with_gelu(matches!(then, Then::Gelu)),
            result: Region::new(result, [rows, outputs], outputs),
        };
        multiply_in_one_sum(cpu, dense.dims(), [product]);
    })?;
    Ok(result)
}

pub(super) fn forward_int8(dense: Dense, x: &Buffer, weights: &Int8Weights, result: &Buffer) -> Result<()> {
    let Dense { inputs, outputs, bias, then, .. } = dense;
    let words = words_in_row(inputs);
    let shape = dense.dims().shape();
    let flops = dense.dims().flops();
    let variant = [then.name()];
    let call = x.gpu().call("dense/int8_product", &shape).variant(&variant).flops(flops);
    let buffers =
        [Some(x), Some(&weights.words), Some(&weights.steps), Some(&weights.level_sums), Some(bias), then.addend()];
    let rank = weights.native_kernel;
    let then = then.map(drop);
    call.run(buffers, [result], |cpu, [x, panels, steps, level_sums, bias, addend], [result]| {
        let kernel = ByteKernel::ranked(cpu.instructions(), rank);
        let jobs = x.chunks(ROWS_PER_JOB * inputs).zip(result.chunks_mut(ROWS_PER_JOB * outputs)).enumerate();
        cpu.each_if_large(flops / FLOPS_PER_CYCLE / 4, jobs, |(job, (x, result))| {
            let tiled_rows = (x.len() / inputs).next_multiple_of(TILE_ROWS);
            let mut scratch = Scratch::take();
            let stride = outputs.next_multiple_of(PANEL);
            let (sums, levels) = scratch.room(tiled_rows * (stride + words)).split_at_mut(tiled_rows * stride);
            let levels: &mut [u32] = bytemuck::cast_slice_mut(levels);
            let mut grids = [Grid::default(); ROWS_PER_JOB];
            vectorised!(cpu, quantise(x, inputs, kernel.level_offset(), levels, &mut grids));
            for (panel, sums) in panels.chunks(words * PANEL).zip(sums.chunks_mut(tiled_rows * PANEL)) {
                kernel.multiply(levels, bytemuck::cast_slice(panel), bytemuck::cast_slice_mut(sums));
            }
            let then = then.map(|()| &addend[job * ROWS_PER_JOB * outputs..]);
            vectorised!(cpu, finish(sums, &grids[..tiled_rows], Columns { steps, level_sums, bias }, then, result));
        });
    })
}

/// One row's inputs are `(level + centre) * step`.
#[derive(Clone, Copy, Default)]
struct Grid {
    step: f32,
    centre: f32,
}

/// Fills a row of `levels` and one of the `grids` for each row of `x`. Each level has the `offset` added.
#[inline(always)]
fn quantise<V: Vector>(x: &[f32], inputs: usize, offset: f32, levels: &mut [u32], grids: &mut [Grid]) {
    for ((row, levels), grid) in x.chunks(inputs).zip(levels.chunks_mut(words_in_row(inputs))).zip(grids) {
        let mut highest = V::zero();
        let mut lowest = V::zero();
        for at in V::starts(inputs) {
            let values = V::load(&row[at..]);
            highest = highest.max(values);
            lowest = lowest.min(values);
        }
        let highest = highest.largest();
        let lowest = -(lowest * -1.0).largest();
        let step = ((highest - lowest) / LEVELS_IN_RANGE).max(1e-30);
        let per_step = step.recip();
        let centre = 0.5 * (highest + lowest) * per_step + ROUNDING_SHIFT - ROUNDING_SHIFT;
        *grid = Grid { step, centre: centre - offset };

        let shift = ROUNDING_SHIFT - grid.centre;
        for (level, value) in bytemuck::cast_slice_mut::<u32, u8>(levels).iter_mut().zip(row) {
            *level = (value * per_step + shift).to_bits() as u8;
        }
    }
}

/// What each column needs besides its sums.
#[derive(Clone, Copy)]
struct Columns<'a> {
    steps: &'a [f32],
    level_sums: &'a [f32],
    bias: &'a [f32],
}

/// Turns `sums`, `[panels, grids, PANEL]`, into results. The bits of a sum are a whole number.
#[inline(always)]
fn finish<V: Vector>(sums: &[f32], grids: &[Grid], columns: Columns, then: Then<&[f32]>, result: &mut [f32]) {
    let outputs = columns.bias.len();
    let Columns { steps, level_sums, bias } = columns;
    let (steps, level_sums) = (&steps[..outputs], &level_sums[..outputs]);
    let sums = sums.as_chunks::<PANEL>().0;
    for (row, (result, grid)) in result.chunks_exact_mut(outputs).zip(grids).enumerate() {
        let addend = then.addend().map_or(bias, |addend| &addend[row * outputs..][..outputs]);
        let centre = V::splat(grid.centre);
        let step = V::splat(grid.step);
        let mut at = 0;
        while at < outputs {
            let own = V::load(&sums[at / PANEL * grids.len() + row][at % PANEL..]).bits_as_integer();
            let whole = V::load(&level_sums[at..]).mul_add(centre, own);
            let linear = whole.mul_add(V::load(&steps[at..]) * step, V::load(&bias[at..]));
            let value = match then {
                Then::Nothing => linear,
                Then::Gelu => linear.rough_gelu(),
                Then::Add(_) => linear + V::load(&addend[at..]),
            };
            value.store(&mut result[at..]);
            at += V::LANES;
        }
    }
}
