//! The native product: how it is shared among threads. [`block`] fits a share to the caches, and [`tile`] to the
//! registers.

mod block;
mod operands;
mod region;
mod tile;

pub(crate) use block::Block;
pub(crate) use operands::{Axis, Left, Strided};
pub(crate) use region::Region;
pub(crate) use tile::{Panel, TILE_ROWS, Terms, for_width, most_vectors, multiply_deep_tile};

use super::{Dims, Epilogue};
use crate::gpu::Cpu;

/// The columns of the right operand that are packed at a time.
const MAX_COLUMNS: usize = 256;

/// The widest tile, of any instruction set.
pub(crate) const TILE_COLUMNS: usize = 64;

/// About what a core manages.
pub(crate) const FLOPS_PER_CYCLE: usize = 32;

/// An [`Epilogue`], with the values of its bias.
#[derive(Clone, Copy)]
pub(crate) struct Finish<'a> {
    scale: f32,
    bias: Option<&'a [f32]>,
    relu: bool,
    gelu: bool,
    accumulate: bool,
}

impl<'a> Finish<'a> {
    pub const NONE: Self = Self { scale: 1.0, bias: None, relu: false, gelu: false, accumulate: false };

    pub fn new(epilogue: Epilogue, bias: &'a [f32]) -> Self {
        let Epilogue { scale, relu, accumulate, .. } = epilogue;
        Self { scale, bias: epilogue.bias.map(|_| bias), relu, gelu: false, accumulate }
    }

    /// Only [`multiply_in_one_sum`] applies GELU.
    pub fn with_gelu(self, gelu: bool) -> Self {
        Self { gelu, ..self }
    }
}

/// One product of a batch.
pub(crate) struct Product<'a> {
    pub left: Left<'a>,
    pub right: Strided<'a>,
    pub finish: Finish<'a>,
    pub result: Region<'a>,
}

/// Computes `dims.batches` products, none of them empty.
pub(crate) fn multiply<'a>(cpu: &Cpu, dims: Dims, products: impl IntoIterator<Item = Product<'a>>) {
    let splits = splits(dims);
    if splits == 1 {
        return multiply_in_one_sum(cpu, dims, products);
    }
    let Dims { m, n, k, .. } = dims;
    let mut partials = vec![0.0; splits * m * n];
    for Product { left, right, finish, result } in products {
        let blocks = partials.chunks_mut(m * n).enumerate().map(|(split, partial)| Block {
            left,
            first_row: 0,
            right,
            terms: split * k / splits..(split + 1) * k / splits,
            finish: Finish::NONE,
            result: Region::new(partial, [m, n], n),
        });
        share(cpu, Dims { batches: splits, m, n, k: k / splits }, blocks);
        add_partials(&mut partials, finish, result);
    }
}

/// Like [`multiply`], but no sum is cut into parts. So a row's result does not depend on the number of rows.
pub(crate) fn multiply_in_one_sum<'a>(cpu: &Cpu, dims: Dims, products: impl IntoIterator<Item = Product<'a>>) {
    let block =
        |Product { left, right, finish, result }| Block { left, first_row: 0, right, terms: 0..dims.k, finish, result };
    share(cpu, dims, products.into_iter().map(block));
}

/// A few long sums, such as a convolution's weight gradient, are shared by cutting each into parts. That changes
/// their rounding, so the number of parts depends on the shape alone.
fn splits(Dims { batches, m, n, k }: Dims) -> usize {
    const FEW_OUTPUTS: usize = 1 << 14;
    const LEAST_TERMS: usize = 1024;
    if batches * m * n <= FEW_OUTPUTS { 1 << (k / LEAST_TERMS).clamp(1, 16).ilog2() } else { 1 }
}

/// Cuts each block into rectangles, so that every thread has work.
fn share<'a>(cpu: &Cpu, dims: Dims, blocks: impl Iterator<Item = Block<'a>>) {
    let Dims { batches, m, n, .. } = dims;
    // Narrow products cost as much as those of a whole vector.
    let threads = cpu.threads_for(Dims { n: n.next_multiple_of(16), ..dims }.flops() / FLOPS_PER_CYCLE);
    if threads == 1 {
        return blocks.for_each(|block| block.multiply(cpu));
    }
    // Each job packs its columns of the right operand. So columns are cut first, and rows only into long runs.
    let column_jobs = (2 * threads).div_ceil(batches).min(n / TILE_COLUMNS).max(n.div_ceil(MAX_COLUMNS));
    let width = n.div_ceil(column_jobs).next_multiple_of(TILE_COLUMNS);
    let jobs = batches * n.div_ceil(width);
    let least_row_jobs =
        if jobs.is_multiple_of(threads) || jobs >= 3 * threads { 1 } else { threads.div_ceil(jobs).max(2) };
    let row_jobs =
        least_row_jobs * (m / (512 * least_row_jobs)).clamp(1, (4 * threads).div_ceil(jobs * least_row_jobs));
    let height = m.div_ceil(row_jobs).next_multiple_of(TILE_ROWS);
    let parts = blocks.flat_map(|Block { left, right, terms, finish, result, .. }| {
        result.split([height, width]).map(move |([first_row, column], result)| Block {
            left,
            first_row,
            right: right.at(0, column),
            terms: terms.clone(),
            finish: Finish { bias: finish.bias.map(|bias| &bias[column..]), ..finish },
            result,
        })
    });
    cpu.each(parts, |part| part.multiply(cpu));
}

fn add_partials(partials: &mut [f32], finish: Finish, mut result: Region) {
    let (sums, others) = partials.split_at_mut(result.rows() * result.columns());
    for partial in others.chunks(sums.len()) {
        sums.iter_mut().zip(partial).for_each(|(sum, term)| *sum += term);
    }
    for (row, sums) in sums.chunks(result.columns()).enumerate() {
        for (column, (target, sum)) in result.row(row).iter_mut().zip(sums).enumerate() {
            let addend = if finish.accumulate { *target } else { finish.bias.map_or(0.0, |bias| bias[column]) };
            let value = finish.scale * sum + addend;
            *target = if finish.relu && value < 0.0 { 0.0 } else { value };
        }
    }
}
