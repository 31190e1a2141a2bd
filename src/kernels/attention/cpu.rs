//! Native attention. A job takes a few queries of one head through both products, so their scores never leave the cache.

use super::Attention;
use crate::Result;
use crate::gpu::{Buffer, Cpu};
use crate::kernels::gemm::Epilogue;
use crate::kernels::gemm::cpu::{Block, FLOPS_PER_CYCLE, Finish, Region, Strided, TILE_ROWS};
use crate::kernels::simd::{MAX_LANES, Math, Scratch, Vector, vectorised};

const QUERIES_PER_JOB: usize = 16 * TILE_ROWS;

pub(super) fn forward(
    attention: Attention,
    projections: &Buffer,
    biases: Option<&Buffer>,
    result: &Buffer,
) -> Result<()> {
    let shape = attention.shape();
    let width = attention.width();
    let call = result.gpu().call("attention/forward", &shape).flops(attention.flops());
    let distances = 2 * attention.reach + 1;
    call.run([projections, biases.unwrap_or(projections)], [result], |cpu, [projections, of_heads], [mut rest]| {
        let mut jobs = Vec::new();
        let mut sequence = Strided::row_major(projections, 3 * width);
        for &len in attention.lengths {
            let own;
            (own, rest) = rest.split_at_mut(len * width);
            let parts = Region::new(own, [len, width], width).split([QUERIES_PER_JOB, attention.head_width]);
            jobs.extend(parts.map(|([first, column], part)| {
                (
                    [sequence.at(first, column), sequence.at(0, width + column), sequence.at(0, 2 * width + column)],
                    len,
                    biases.map(|_| (first, &of_heads[column / attention.head_width * distances..][..distances])),
                    part,
                )
            }));
            sequence = sequence.at(len, 0);
        }
        rest.fill(0.0);
        cpu.each_if_large(attention.flops() / FLOPS_PER_CYCLE, jobs, |(inputs, len, biases, part)| {
            attend(cpu, inputs, len, biases, attention.scale(), part);
        });
    })
}

/// Fills `result` for as many queries as it has rows, each of which sees `len` keys. `biases` has the position of the first
/// query, and the head's bias for each distance.
fn attend(
    cpu: &Cpu,
    [queries, keys, values]: [Strided; 3],
    len: usize,
    biases: Option<(usize, &[f32])>,
    scale: f32,
    result: Region,
) {
    let rows = result.rows();
    let stride = len.next_multiple_of(MAX_LANES);
    let mut scratch = Scratch::take();
    let scores = &mut scratch.room(rows * stride)[..rows * stride];
    let similarities = Block {
        left: queries.into(),
        first_row: 0,
        right: keys.t(),
        terms: 0..result.columns(),
        finish: Finish::new(Epilogue { scale, ..Epilogue::NONE }, &[]),
        result: Region::new(scores, [rows, len], stride),
    };
    similarities.multiply(cpu);
    if let Some((first, biases)) = biases {
        let reach = biases.len() / 2;
        for (query, row) in (first..).zip(scores.chunks_exact_mut(stride)) {
            let bias = |key: usize| biases[(key + reach).saturating_sub(query).min(2 * reach)];
            row[..len].iter_mut().enumerate().for_each(|(key, score)| *score += bias(key));
        }
    }
    vectorised!(cpu, softmax_rows(scores, len, stride));
    let weights = Strided::row_major(scores, stride).into();
    Block { left: weights, first_row: 0, right: values, terms: 0..len, finish: Finish::NONE, result }.multiply(cpu);
}

/// The softmax of the first `len` scores of each row, in place. `stride` is a whole number of vectors.
#[inline(always)]
fn softmax_rows<V: Vector>(scores: &mut [f32], len: usize, stride: usize) {
    for row in scores.chunks_exact_mut(stride) {
        row[len..].fill(f32::MIN);
        let mut peaks = V::load(row);
        for scores in row.chunks_exact(V::LANES) {
            peaks = peaks.max(V::load(scores));
        }
        let peak = peaks.largest();
        let mut totals = V::zero();
        for scores in row.chunks_exact_mut(V::LANES) {
            let weights = (V::load(scores) - peak).exp_or_zero();
            weights.store(scores);
            totals = totals + weights;
        }
        let share = totals.sum().recip();
        for weights in row.chunks_exact_mut(V::LANES) {
            (V::load(weights) * share).store(weights);
        }
    }
}
