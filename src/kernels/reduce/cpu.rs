//! Native sums. The runs of a stage follow from the shape alone, so any number of threads gives the same bits.

use super::{PendingSum, Term, Weighting};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

/// How many rows one run adds up.
const ROWS_IN_A_RUN: usize = 256;

/// How many neighbouring values one run adds up. Its lanes share them, so each lane's sum stays short.
const VALUES_IN_A_RUN: usize = 4096;

pub(super) fn sum(term: Term, source: &Buffer, shape: [usize; 3], scale: f32) -> Result<Buffer> {
    let [outer, len, inner] = shape;
    let run = if inner == 1 { VALUES_IN_A_RUN } else { ROWS_IN_A_RUN };
    let runs = len.div_ceil(run).max(1);
    let result = source.gpu().alloc(outer.saturating_mul(runs).saturating_mul(inner))?;
    let stage = Stage { term, len, inner, run, runs, scale: if runs == 1 { scale } else { 1.0 } };
    source.gpu().call("reduce/sum", &shape).variant(&[term.name()]).run(
        [source],
        [&result],
        |cpu, [source], [result]| {
            let cycles = len.min(run) * inner / 6 + 20;
            cpu.fill_rows(result, inner, cycles, |first, part| vectorised!(cpu, sum_runs(&stage, source, first, part)));
        },
    )?;
    if runs == 1 { Ok(result) } else { sum(Term::Value, &result, [outer, runs, inner], scale) }
}

/// A call costs next to nothing here, so the whole sum is taken while its source is still in the cache.
pub(super) fn begin(source: &Buffer, shape @ [outer, len, inner]: [usize; 3]) -> Result<PendingSum> {
    let source = if len == 1 { source.clone() } else { sum(Term::Value, source, shape, 1.0)? };
    Ok(PendingSum { source, shape: [outer, 1, inner] })
}

pub(super) fn finish_into(sums: &[(&PendingSum, usize)], result: &Buffer) -> Result<()> {
    sums.iter().for_each(|&(sum, offset)| result.view(offset, sum.len()).copy_from(&sum.source));
    Ok(())
}

/// The terms of a loss are few, so they are simply added in f64.
pub(super) fn weighted_sum(terms: &[(&Buffer, &Weighting)], result: &Buffer) -> Result<()> {
    let [first, second] = [0, 1].map(|index| match terms.get(index) {
        Some(&(values, weighting)) => (Some(values), weighting.scale_and_weights()),
        None => (None, (0.0, None)),
    });
    let (a, (a_scale, a_weights)) = first;
    let (b, (b_scale, b_weights)) = second;
    let shape = [terms.iter().map(|(values, _)| values.len()).sum()];
    let call = result.gpu().call("reduce/weighted_sum", &shape);
    call.run([a, a_weights, b, b_weights], [result], |_, [a, a_weights, b, b_weights], [result]| {
        let total = |values: &[f32], weights: &[f32], scale: f32| {
            let products = values.iter().zip(weights.iter().chain(std::iter::repeat(&1.0)));
            f64::from(scale) * products.fold(0.0, |sum, (value, weight)| sum + f64::from(value * weight))
        };
        result[0] = (total(a, a_weights, a_scale) + total(b, b_weights, b_scale)) as f32;
    })
}

/// From `[outer, len, inner]` to `[outer, runs, inner]`.
struct Stage {
    term: Term,
    len: usize,
    inner: usize,
    run: usize,
    runs: usize,
    scale: f32,
}

#[inline(always)]
fn sum_runs<V: Vector>(stage: &Stage, source: &[f32], first: usize, result: &mut [f32]) {
    let Stage { term, len, inner, run, runs, scale } = *stage;
    for (index, sums) in (first..).zip(result.chunks_exact_mut(inner)) {
        let start = index % runs * run;
        let values = &source[(index / runs * len + start) * inner..][..run.min(len - start) * inner];
        if inner == 1 {
            sums[0] = scale * total::<V>(term, values);
        } else {
            sum_rows::<V>(term, values, scale, sums);
        }
    }
}

#[inline(always)]
fn add<V: Vector>(term: Term, sum: V, values: &[f32]) -> V {
    let x = V::load(values);
    match term {
        Term::Value => sum + x,
        Term::Square => x.mul_add(x, sum),
    }
}

/// Four sums take turns, as each addition must wait for the last one to the same sum.
#[inline(always)]
fn total<V: Vector>(term: Term, values: &[f32]) -> f32 {
    let mut sums = [V::zero(); 4];
    let fours = values.chunks_exact(4 * V::LANES);
    for rest in fours.remainder().chunks(V::LANES) {
        sums[0] = add(term, sums[0], rest);
    }
    for four in fours {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = add(term, *sum, &four[index * V::LANES..]);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
}

/// The sum of some thousands of values, or fewer.
#[inline(always)]
pub(crate) fn short_sum<V: Vector>(values: &[f32]) -> f32 {
    total::<V>(Term::Value, values)
}

/// Takes eight rows at a time: few enough for the processor to fetch each ahead, and enough to hide the stores.
#[inline(always)]
fn sum_rows<V: Vector>(term: Term, rows: &[f32], scale: f32, sums: &mut [f32]) {
    let width = sums.len();
    sums.fill(0.0);
    for eight in rows.chunks(8 * width) {
        for at in V::starts(width) {
            let mut sum = V::zero();
            let mut start = at;
            while start < eight.len() {
                sum = add(term, sum, &eight[start..]);
                start += width;
            }
            sum.add_to(&mut sums[at..]);
        }
    }
    for at in V::starts(width) {
        (V::load(&sums[at..]) * scale).store(&mut sums[at..]);
    }
}
