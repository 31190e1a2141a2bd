//! Native softmax. Columns whose mask is 0 are not candidates, and a row whose target is not a column has no loss.

use super::CrossEntropy;
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

/// The score of a column that is no candidate.
const LOWEST: f32 = -1e38;

/// Sums over this many values are taken in f32, and added up in f64.
const RUN: usize = 4096;

fn cycles_per_row(len: usize) -> usize {
    80 + 2 * len
}

pub(super) fn forward(rows: &CrossEntropy, losses: &Buffer) -> Result<()> {
    let len = rows.len;
    let shape = [losses.len(), rows.len];
    let inputs = [Some(&rows.scores), Some(&rows.targets), rows.mask.as_ref()];
    let call = losses.gpu().call("softmax/forward", &shape);
    call.run(inputs, [losses, &rows.normalisers], |cpu, [scores, targets, mask], [losses, normalisers]| {
        let per_job = cpu.items_per_job(losses.len(), cycles_per_row(len));
        let jobs = losses.chunks_mut(per_job).zip(normalisers.as_chunks_mut().0.chunks_mut(per_job));
        cpu.each(jobs.enumerate(), |(job, (losses, normalisers))| {
            for (index, (loss, normaliser)) in (job * per_job..).zip(losses.iter_mut().zip(normalisers)) {
                let row = Row { scores: &scores[index * len..][..len], mask };
                *normaliser = vectorised!(cpu, normalise(row));
                let [peak, log_sum] = *normaliser;
                *loss = row.score(targets[index].to_bits() as usize).map_or(0.0, |score| peak - score + log_sum);
            }
        });
    })
}

pub(super) fn backward(rows: &CrossEntropy, d_losses: &Buffer, d_scores: &Buffer) -> Result<()> {
    let len = rows.len;
    let shape = [d_losses.len(), rows.len];
    let inputs = [Some(&rows.scores), Some(&rows.targets), rows.mask.as_ref(), Some(&rows.normalisers), Some(d_losses)];
    d_scores.gpu().call("softmax/backward", &shape).run(inputs, [d_scores], |cpu, inputs, [d_scores]| {
        let [scores, targets, mask, normalisers, d_losses] = inputs;
        cpu.fill_rows(d_scores, len, cycles_per_row(len), |first, part| {
            for (index, d_scores) in (first..).zip(part.chunks_mut(len)) {
                let row = Row { scores: &scores[index * len..][..len], mask };
                let target = targets[index].to_bits() as usize;
                if target < len {
                    let normaliser = [normalisers[2 * index], normalisers[2 * index + 1]];
                    vectorised!(cpu, differentiate(row, normaliser, target, d_losses[index], d_scores));
                } else {
                    d_scores.fill(0.0);
                }
            }
        });
    })
}

pub(super) fn log_softmax(rows: &CrossEntropy, result: &Buffer) -> Result<()> {
    let len = rows.len;
    let shape = [result.len()];
    let call = result.gpu().call("softmax/log", &shape);
    call.run([&rows.scores, &rows.normalisers], [result], |cpu, [scores, normalisers], [result]| {
        cpu.fill_rows(result, len, 10 + len / 2, |first, part| {
            for (index, logs) in (first..).zip(part.chunks_mut(len)) {
                let peak = normalisers[2 * index];
                let log_sum = normalisers[2 * index + 1];
                logs.iter_mut().zip(&scores[index * len..]).for_each(|(log, score)| *log = score - peak - log_sum);
            }
        });
    })
}

pub(super) fn surest(scores: &Buffer, len: usize, threshold: f32, targets: &Buffer) -> Result<()> {
    scores.gpu().call("softmax/surest", &[scores.len()]).run([scores], [targets], |cpu, [scores], [targets]| {
        cpu.fill_rows(targets, 1, cycles_per_row(len), |first, targets| {
            for (scores, target) in scores[first * len..].chunks(len).zip(targets) {
                let best = (1..len).fold(0, |best, column| if scores[column] > scores[best] { column } else { best });
                let sum = vectorised!(cpu, sum_of_exponentials(Row { scores, mask: &[] }, scores[best]));
                *target = f32::from_bits(if threshold * sum <= 1.0 { best as u32 } else { u32::MAX });
            }
        });
    })
}

#[derive(Clone, Copy)]
struct Row<'a> {
    scores: &'a [f32],
    /// Empty if every column is a candidate.
    mask: &'a [f32],
}

impl Row<'_> {
    fn is_candidate(&self, column: usize) -> bool {
        self.mask.get(column) != Some(&0.0)
    }

    fn score(&self, column: usize) -> Option<f32> {
        self.scores.get(column).map(|&score| if self.is_candidate(column) { score } else { LOWEST })
    }

    /// `values` in the candidates among the columns from `at` on, and `otherwise` in the others.
    #[inline(always)]
    fn masked<V: Vector>(&self, at: usize, values: V, otherwise: f32) -> V {
        if self.mask.is_empty() {
            return values;
        }
        V::zero().if_below(V::load(&self.mask[at..]).abs(), values, V::splat(otherwise))
    }

    #[inline(always)]
    fn load<V: Vector>(&self, at: usize) -> V {
        self.masked(at, V::load_or(&self.scores[at..], LOWEST), LOWEST)
    }
}

#[inline(always)]
fn normalise<V: Vector>(row: Row) -> [f32; 2] {
    let mut peaks = V::splat(LOWEST);
    for at in V::starts(row.scores.len()) {
        peaks = peaks.max(row.load(at));
    }
    let peak = peaks.largest();
    [peak, sum_of_exponentials::<V>(row, peak).ln()]
}

#[inline(always)]
fn sum_of_exponentials<V: Vector>(row: Row, peak: f32) -> f32 {
    let len = row.scores.len();
    let mut total = 0.0;
    for start in (0..len).step_by(RUN) {
        let mut sum = V::zero();
        for at in (start..len.min(start + RUN)).step_by(V::LANES) {
            sum = sum + (row.load::<V>(at) - peak).exp().first_or(len - at, 0.0);
        }
        total += f64::from(sum.sum());
    }
    total as f32
}

/// `d_loss * (softmax - one_hot(target))`.
#[inline(always)]
fn differentiate<V: Vector>(row: Row, [peak, log_sum]: [f32; 2], target: usize, d_loss: f32, d_scores: &mut [f32]) {
    for at in V::starts(d_scores.len()) {
        let probability = (V::load(&row.scores[at..]) - peak - log_sum).exp_or_zero();
        row.masked(at, probability * d_loss, 0.0).store(&mut d_scores[at..]);
    }
    if row.is_candidate(target) {
        d_scores[target] = d_loss * (row.scores[target] - peak - log_sum).exp_m1();
    }
}
