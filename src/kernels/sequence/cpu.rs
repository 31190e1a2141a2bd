//! Native max-pooling over time. Only the winning window of each sequence and filter has a gradient.

use super::{Peaks, Sizes};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Vector, vectorised};

pub(super) fn find_peaks(pass: &Peaks, responses: &Buffer, lengths: &Buffer) -> Result<()> {
    let filters = pass.sizes.filters;
    let positions = pass.sizes.positions();
    let shape = [responses.len()];
    let call = responses.gpu().call("sequence/peaks", &shape);
    call.run([responses, lengths], [&pass.peaks, &pass.winners], |cpu, [responses, lengths], [peaks, winners]| {
        let per_job = cpu.items_per_job(lengths.len(), positions * filters / 3);
        let jobs = peaks.chunks_mut(per_job * filters).zip(winners.chunks_mut(per_job * filters));
        cpu.each(jobs.enumerate(), |(job, (peaks, winners))| {
            for (sequence, (peaks, winners)) in
                (job * per_job..).zip(peaks.chunks_mut(filters).zip(winners.chunks_mut(filters)))
            {
                let real =
                    &responses[sequence * positions * filters..][..lengths[sequence].to_bits() as usize * filters];
                vectorised!(cpu, pool(real, peaks, winners));
            }
        });
    })
}

/// Of equal maxima the first wins.
#[inline(always)]
fn pool<V: Vector>(responses: &[f32], peaks: &mut [f32], winners: &mut [f32]) {
    for at in V::starts(peaks.len()) {
        let mut peak = V::zero();
        let mut winner = V::splat(-1.0);
        for (step, row) in (0u32..).zip(responses.chunks_exact(peaks.len())) {
            let response = V::load(&row[at..]);
            winner = peak.if_below(response, V::splat(step as f32), winner);
            peak = peak.max(response);
        }
        peak.store(&mut peaks[at..]);
        winner.store(&mut winners[at..]);
    }
}

pub(super) fn input_gradient(pass: &Peaks, weights: &Buffer, d_peaks: &Buffer, dx: &Buffer) -> Result<()> {
    let Sizes { steps, channels, filters, taps, .. } = pass.sizes;
    let window = taps * channels;
    let shape = [dx.len()];
    let call = dx.gpu().call("sequence/peak_gradient", &shape).variant(&["input"]);
    call.run([weights, d_peaks, &pass.winners], [dx], |cpu, [weights, d_peaks, winners], [dx]| {
        cpu.fill_rows(dx, steps * channels, filters * window / 4, |first, part| {
            for (sequence, dx) in (first..).zip(part.chunks_mut(steps * channels)) {
                dx.fill(0.0);
                for (peak, weights) in (sequence * filters..).zip(weights.chunks(window)) {
                    if winners[peak] >= 0.0 {
                        let target = &mut dx[winners[peak] as usize * channels..][..window];
                        vectorised!(cpu, add_scaled(d_peaks[peak], weights, target));
                    }
                }
            }
        });
    })
}

pub(super) fn weight_gradient(pass: &Peaks, x: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
    let Sizes { sequences, steps, channels, filters, taps } = pass.sizes;
    let window = taps * channels;
    let d_weights = x.gpu().alloc(filters * window)?;
    let shape = [x.len()];
    let call = x.gpu().call("sequence/peak_gradient", &shape).variant(&["weights"]);
    call.run([x, d_peaks, &pass.winners], [&d_weights], |cpu, [x, d_peaks, winners], [d_weights]| {
        cpu.fill_rows(d_weights, window, sequences * window / 4, |first, part| {
            part.fill(0.0);
            for sequence in 0..sequences {
                for (peak, d_weights) in (sequence * filters + first..).zip(part.chunks_mut(window)) {
                    if winners[peak] >= 0.0 {
                        let inputs = &x[(sequence * steps + winners[peak] as usize) * channels..][..window];
                        vectorised!(cpu, add_scaled(d_peaks[peak], inputs, d_weights));
                    }
                }
            }
        });
    })?;
    Ok(d_weights)
}

#[inline(always)]
fn add_scaled<V: Vector>(scale: f32, values: &[f32], sums: &mut [f32]) {
    for (values, sums) in values.chunks(V::LANES).zip(sums.chunks_mut(V::LANES)) {
        V::splat(scale).mul_add(V::load(values), V::load(sums)).store(sums);
    }
}
