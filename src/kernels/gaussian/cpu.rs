//! The native twin of `gaussian/draw.wgsl`.

use super::GaussianDraw;
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

const CYCLES_PER_UNIT: usize = 2;

pub(super) fn forward(draw: &GaussianDraw, draws: &Buffer) -> Result<()> {
    let units = draw.units;
    let shape = [draw.gaussians.len()];
    let call = draws.gpu().call("gaussian/draw", &shape).variant(&["forward"]);
    call.run([&draw.gaussians, &draw.noise], [draws], |cpu, [gaussians, noise], [draws]| {
        cpu.fill_rows(draws, units, units * CYCLES_PER_UNIT, |first, rows| {
            for (row, draws) in (first..).zip(rows.chunks_mut(units)) {
                vectorised!(cpu, sample(&gaussians[2 * row * units..], &noise[row * units..], draws));
            }
        });
    })
}

pub(super) fn backward(draw: &GaussianDraw, d_draws: &Buffer, d_gaussians: &Buffer) -> Result<()> {
    let units = draw.units;
    let shape = [draw.gaussians.len()];
    let call = d_draws.gpu().call("gaussian/draw", &shape).variant(&["backward"]);
    call.run([&draw.gaussians, &draw.noise, d_draws], [d_gaussians], |cpu, [gaussians, noise, d_draws], [result]| {
        cpu.fill_rows(result, 2 * units, units * CYCLES_PER_UNIT, |first, rows| {
            for (row, result) in (first..).zip(rows.chunks_mut(2 * units)) {
                let gaussian = &gaussians[2 * row * units..];
                let start = row * units;
                vectorised!(cpu, differentiate(gaussian, &noise[start..], &d_draws[start..][..units], result));
            }
        });
    })
}

/// How far the draws lie from their means.
#[inline(always)]
fn deviation<V: Vector>(log_variances: &[f32], noise: &[f32]) -> V {
    (V::load(log_variances) * 0.5).exp() * V::load(noise)
}

#[inline(always)]
fn sample<V: Vector>(gaussian: &[f32], noise: &[f32], draws: &mut [f32]) {
    let units = draws.len();
    for at in V::starts(units) {
        (V::load(&gaussian[at..]) + deviation::<V>(&gaussian[units + at..], &noise[at..])).store(&mut draws[at..]);
    }
}

#[inline(always)]
fn differentiate<V: Vector>(gaussian: &[f32], noise: &[f32], d_draws: &[f32], d_gaussian: &mut [f32]) {
    let units = d_draws.len();
    let (d_means, d_log_variances) = d_gaussian.split_at_mut(units);
    d_means.copy_from_slice(d_draws);
    for at in V::starts(units) {
        let deviation = deviation::<V>(&gaussian[units + at..], &noise[at..]);
        (V::load(&d_draws[at..]) * 0.5 * deviation).store(&mut d_log_variances[at..]);
    }
}
