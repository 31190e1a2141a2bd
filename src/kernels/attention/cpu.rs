//! Native attention. A job is one head of one sequence. It takes a few queries at a time through both products, so their
//! scores never leave the cache.

use std::f32::consts::LOG2_E;

use super::Attention;
use crate::Result;
use crate::gpu::{Buffer, Cpu};
use crate::kernels::gemm::Epilogue;
use crate::kernels::gemm::cpu::{Block, FLOPS_PER_CYCLE, Finish, Region, Strided, TILE_ROWS};
use crate::kernels::simd::{MAX_LANES, Math, Scratch, Vector, vectorised};

const MOST_QUERIES_AT_ONCE: usize = 24 * TILE_ROWS;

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
            let heads = Region::new(own, [len, width], width).split([len, attention.head_width]);
            jobs.extend(heads.map(|([_, column], result)| {
                let inputs = [0, width, 2 * width].map(|first| sequence.at(0, first + column));
                (inputs, biases.map(|_| &of_heads[column / attention.head_width * distances..][..distances]), result)
            }));
            sequence = sequence.at(len, 0);
        }
        rest.fill(0.0);
        cpu.each_if_large(attention.flops() / FLOPS_PER_CYCLE, jobs, |(inputs, biases, result)| {
            attend_in_head(cpu, inputs, biases, attention.scale(), result);
        });
    })
}

/// Fills a row of `result` for each token of a sequence. `biases` has the head's bias for each distance.
fn attend_in_head(
    cpu: &Cpu,
    [queries, keys, values]: [Strided; 3],
    biases: Option<&[f32]>,
    scale: f32,
    result: Region,
) {
    let len = result.rows();
    let width = result.columns();
    let mut keys = keys.t();
    let mut values = values;
    let mut scratch = Scratch::take();
    // A head's keys and values lie far apart, so they are gathered once if several groups of queries will read them.
    if len > MOST_QUERIES_AT_ONCE {
        let stride = len.next_multiple_of(MAX_LANES);
        let (of_keys, of_values) = scratch.room(2 * width * stride).split_at_mut(width * stride);
        keys.pack(cpu, [width, len], of_keys, stride);
        values.pack(cpu, [len, width], of_values, width);
        keys = Strided::row_major(of_keys, stride);
        values = Strided::row_major(of_values, width);
    }
    let at_once = len.div_ceil(len.div_ceil(MOST_QUERIES_AT_ONCE)).next_multiple_of(TILE_ROWS);
    for ([first, _], part) in result.split([at_once, width]) {
        attend(cpu, [queries.at(first, 0), keys, values], len, biases.map(|biases| (first, biases)), scale, part);
    }
}

/// Fills `result` for as many queries as it has rows, each of which sees `len` keys. Each key is a column. `biases`
/// has the position of the first query, and the head's bias for each distance.
fn attend(
    cpu: &Cpu,
    [queries, keys, values]: [Strided; 3],
    len: usize,
    biases: Option<(usize, &[f32])>,
    scale: f32,
    mut result: Region,
) {
    let rows = result.rows();
    let stride = len.next_multiple_of(MAX_LANES);
    let mut scratch = Scratch::take();
    let scores = &mut scratch.room(rows * stride)[..rows * stride];
    // Scores are in units of log 2, as powers of 2 are the quickest to compute.
    let similarities = Block {
        left: queries.into(),
        first_row: 0,
        right: keys,
        terms: 0..result.columns(),
        finish: Finish::new(Epilogue { scale: scale * LOG2_E, ..Epilogue::NONE }, &[]),
        result: Region::new(scores, [rows, len], stride),
    };
    similarities.multiply(cpu);
    if let Some((first, biases)) = biases {
        let reach = biases.len() / 2;
        for (query, row) in (first..).zip(scores.chunks_exact_mut(stride)) {
            let bias = |key: usize| biases[(key + reach).saturating_sub(query).min(2 * reach)];
            row[..len].iter_mut().enumerate().for_each(|(key, score)| *score += bias(key) * LOG2_E);
        }
    }
    let mut totals = [0.0; MOST_QUERIES_AT_ONCE];
    vectorised!(cpu, exponentiate(scores, len, stride, &mut totals));
    let left = Strided::row_major(scores, stride).into();
    Block { left, first_row: 0, right: values, terms: 0..len, finish: Finish::NONE, result: result.borrowed() }
        .multiply(cpu);
    // Dividing the few results is less work than dividing the many weights.
    vectorised!(cpu, divide_rows(&mut result, &totals));
}

/// Turns the first `len` scores of each row into weights of at most 1, and gives their `totals`. `stride` is a whole
/// number of vectors.
#[inline(always)]
fn exponentiate<V: Vector>(scores: &mut [f32], len: usize, stride: usize, totals: &mut [f32]) {
    // Finding all peaks first lets the processor work on several short rows at once. They wait in the `totals`.
    for (row, peak) in scores.chunks_exact_mut(stride).zip(&mut *totals) {
        for (at, last) in
            (stride - MAX_LANES..).step_by(V::LANES).zip(row[stride - MAX_LANES..].chunks_exact_mut(V::LANES))
        {
            V::load(last).first_or(len.saturating_sub(at), f32::MIN).store(last);
        }
        let mut peaks = V::load(row);
        for scores in row.chunks_exact(V::LANES) {
            peaks = peaks.max(V::load(scores));
        }
        *peak = peaks.largest();
    }
    for (row, total) in scores.chunks_exact_mut(stride).zip(totals) {
        let peak = V::splat(*total);
        let mut sums = V::zero();
        for scores in row.chunks_exact_mut(V::LANES) {
            let weights = (V::load(scores) - peak).exp2_of_negative();
            weights.store(scores);
            sums = sums + weights;
        }
        *total = sums.sum();
    }
}

#[inline(always)]
fn divide_rows<V: Vector>(rows: &mut Region, totals: &[f32]) {
    for (row, total) in totals[..rows.rows()].iter().enumerate() {
        let share = V::splat(total.recip());
        for values in rows.row(row).chunks_mut(V::LANES) {
            (V::load(values) * share).store(values);
        }
    }
}
