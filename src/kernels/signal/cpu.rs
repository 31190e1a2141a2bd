//! The native kernels of recordings. The spectrogram gives each lane of a vector a frame, and the convolutions give each
//! lane a filter, so neither ever adds across lanes.

use std::array::from_fn;

use super::{Band, FILTERS, FilterGroup, Proportions, Spectrogram, TAPS, THRESHOLDS};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Scratch, Vector, vectorised};

pub(super) fn spectrogram(own: &Spectrogram, frames: &Buffer, result: &Buffer) -> Result<()> {
    let &Spectrogram { rows, columns, least_energy, .. } = own;
    let len = own.len();
    let shape = [frames.len() / len, len];
    let call = frames.gpu().call("signal/spectrogram", &shape).flops(own.flops(frames));
    call.run([frames, &own.turns, &own.bands], [result], |cpu, [frames, turns, bands], [result]| {
        let turns = turns.as_chunks().0;
        let transform = &Transform { rows, columns, turns, bands: bytemuck::cast_slice(bands), least_energy };
        cpu.fill_rows(result, transform.bands.len(), len * (rows + columns) / 4, |first, result| {
            vectorised!(cpu, transform_frames(transform, &frames[first * len..], result));
        });
    })
}

struct Transform<'a> {
    rows: usize,
    columns: usize,
    turns: &'a [[f32; 2]],
    bands: &'a [Band],
    least_energy: f32,
}

/// The steps are those of `signal/spectrogram.wgsl`.
#[inline(always)]
fn transform_frames<V: Vector>(transform: &Transform, frames: &[f32], result: &mut [f32]) {
    let &Transform { rows, columns, turns, bands, least_energy } = transform;
    let len = rows * columns;
    let bins = len / 2 + 1;
    let mut values = vec![V::zero(); len];
    let mut of_columns = vec![[V::zero(); 2]; len];
    let mut scratch = Scratch::take();
    let by_sample = scratch.room(len * V::LANES);
    for (frames, result) in frames.chunks(len * V::LANES).zip(result.chunks_mut(bands.len() * V::LANES)) {
        for (lane, frame) in frames.chunks(len).enumerate() {
            by_sample.chunks_exact_mut(V::LANES).zip(frame).for_each(|(lanes, &sample)| lanes[lane] = sample);
        }
        // Each column's samples come to lie side by side.
        for (sample, (lanes, [cosine, _])) in by_sample.chunks_exact(V::LANES).zip(turns).enumerate() {
            values[sample % columns * rows + sample / columns] = V::load(lanes) * (0.5 - 0.5 * cosine);
        }

        // The samples are real, so the upper half of a column's transform mirrors the lower half.
        for frequency in 0..=rows / 2 {
            for (column, samples) in values.chunks_exact(rows).enumerate() {
                let [mut real, mut imaginary] = [V::zero(); 2];
                for (&sample, [cosine, sine]) in samples.iter().zip(every(turns, frequency * columns)) {
                    real = sample.mul_add(V::splat(cosine), real);
                    imaginary = sample.mul_add(V::splat(sine), imaginary);
                }
                of_columns[(rows - frequency) % rows * columns + column] = [real, V::zero() - imaginary];
                of_columns[frequency * columns + column] = [real, imaginary];
            }
        }

        for (bin, power) in values[..bins].iter_mut().enumerate() {
            let mut sums = [V::zero(); 4];
            let parts = &of_columns[bin % rows * columns..][..columns];
            for (&[real, imaginary], [cosine, sine]) in parts.iter().zip(every(turns, bin)) {
                sums[0] = real.mul_add(V::splat(cosine), sums[0]);
                sums[1] = imaginary.mul_add(V::splat(sine), sums[1]);
                sums[2] = real.mul_add(V::splat(sine), sums[2]);
                sums[3] = imaginary.mul_add(V::splat(cosine), sums[3]);
            }
            let real = sums[0] - sums[1];
            let imaginary = sums[2] + sums[3];
            *power = real.mul_add(real, imaginary * imaginary);
        }

        for (index, &Band { start, peak, end, height }) in bands.iter().enumerate() {
            let mut energy = V::zero();
            for (bin, &power) in values[..bins].iter().enumerate().take(end as usize + 1).skip(start as usize + 1) {
                let rising = (bin as f32 - start) / (peak - start);
                let falling = (end - bin as f32) / (end - peak);
                energy = power.mul_add(V::splat(rising.min(falling)), energy);
            }
            let lanes = (energy * height).at_least(least_energy).ln().to_array();
            result.chunks_mut(bands.len()).zip(lanes).for_each(|(frame, value)| frame[index] = value);
        }
    }
}

/// Every `step`th of the turns, round and round the circle.
#[inline(always)]
fn every(turns: &[[f32; 2]], step: usize) -> impl Iterator<Item = [f32; 2]> {
    let mut at = 0;
    std::iter::repeat_with(move || {
        let turn = turns[at];
        at = if at + step < turns.len() { at + step } else { at + step - turns.len() };
        turn
    })
}

pub(super) fn proportions(own: &Proportions, series: &Buffer, groups: &Buffer, result: &Buffer) -> Result<()> {
    let &Proportions { steps, channels, .. } = own;
    let shape = [series.len() / (steps * channels), steps, own.groups.len()];
    let call = series.gpu().call("signal/proportions", &shape).flops(own.flops(result));
    call.run(
        [series, groups, own.taps, own.thresholds],
        [result],
        |cpu, [series, groups, taps, thresholds], [result]| {
            let groups: &[FilterGroup] = bytemuck::cast_slice(groups);
            cpu.fill_rows(result, THRESHOLDS * FILTERS, 50 + 12 * steps, |first, rows| {
                let mut scratch = Scratch::take();
                for (row, result) in (first..).zip(rows.chunks_mut(THRESHOLDS * FILTERS)) {
                    let index = row % groups.len();
                    let group = groups[index];
                    let padded = scratch.room(steps + 2 * group.reach());
                    group.read(&series[row / groups.len() * steps * channels..][..steps * channels], channels, padded);
                    let shifted = from_fn(|tap| &padded[tap * group.dilation as usize..][..steps]);
                    let taps = &taps[index * TAPS * FILTERS..];
                    vectorised!(cpu, count_above(shifted, taps, &thresholds[index * THRESHOLDS * FILTERS..], result));
                }
            });
        },
    )
}

/// `shifted` is the series as each tap sees it.
#[inline(always)]
fn count_above<V: Vector>(shifted: [&[f32]; TAPS], taps: &[f32], thresholds: &[f32], result: &mut [f32]) {
    // A response is one chain of multiply-adds, so several steps go together to keep the processor busy.
    const TOGETHER: usize = 8;
    let steps = shifted[0].len();
    let taps = &taps[..TAPS * FILTERS];
    let thresholds = &thresholds[..THRESHOLDS * FILTERS];
    for filter in V::starts(FILTERS) {
        let mut counts = [V::zero(); THRESHOLDS];
        let whole = steps / TOGETHER * TOGETHER;
        for first in (0..whole).step_by(TOGETHER) {
            count_steps::<V, TOGETHER>(&shifted, first, &taps[filter..], &thresholds[filter..], &mut counts);
        }
        for step in whole..steps {
            count_steps::<V, 1>(&shifted, step, &taps[filter..], &thresholds[filter..], &mut counts);
        }
        for (index, count) in counts.into_iter().enumerate() {
            (count.tally_as_number() / steps as f32).store(&mut result[index * FILTERS + filter..]);
        }
    }
}

/// Adds to each of the `counts` how many of the responses at `STEPS` steps are above its threshold.
#[inline(always)]
fn count_steps<V: Vector, const STEPS: usize>(
    shifted: &[&[f32]; TAPS],
    first: usize,
    taps: &[f32],
    thresholds: &[f32],
    counts: &mut [V; THRESHOLDS],
) {
    let mut responses = [V::zero(); STEPS];
    for (index, values) in shifted.iter().enumerate() {
        let tap = V::load(&taps[index * FILTERS..]);
        for (response, &value) in responses.iter_mut().zip(&values[first..][..STEPS]) {
            *response = V::splat(value).mul_add(tap, *response);
        }
    }
    for (index, count) in counts.iter_mut().enumerate() {
        let threshold = V::load(&thresholds[index * FILTERS..]);
        for response in responses {
            *count = threshold.tally_below(response, *count);
        }
    }
}
