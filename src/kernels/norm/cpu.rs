//! Native layer norm. A row is read twice, the second time from the cache.

use super::LayerNorm;
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::reduce::cpu::short_sum;
use crate::kernels::simd::{MAX_LANES, Math, Vector, vectorised};

/// Sums over this many values are taken in f32, and added up in f64.
const RUN: usize = 1024;

/// The most jobs of a backward pass. Each has its own partial sums, so their number must not follow the threads.
const MAX_JOBS: usize = 64;

/// The gains and biases, repeated until they fill whole vectors, or a whole row.
struct Affine {
    gains: Vec<f32>,
    biases: Vec<f32>,
    relu: bool,
}

impl Affine {
    fn new(gains: &[f32], biases: &[f32], period: usize, relu: bool) -> Self {
        let repeats = period / gains.len();
        Self { gains: gains.repeat(repeats), biases: biases.repeat(repeats), relu }
    }

    fn period(norm: &LayerNorm) -> usize {
        let channels = norm.gains.len();
        let is_enough = |len: &usize| *len >= 128 && len.is_multiple_of(MAX_LANES);
        (channels..norm.len).step_by(channels).find(is_enough).unwrap_or(norm.len)
    }

    /// The result before any ReLU, at `at` within a period.
    #[inline(always)]
    fn apply<V: Vector>(&self, normalised: V, at: usize) -> V {
        normalised.mul_add(V::load(&self.gains[at..]), V::load(&self.biases[at..]))
    }

    /// The gradient before any ReLU. Computing its gate again is cheaper than loading the output.
    #[inline(always)]
    fn gate<V: Vector>(&self, dy: V, normalised: V, at: usize) -> V {
        if self.relu { dy.where_positive(self.apply(normalised, at)) } else { dy }
    }
}

pub(super) fn forward(norm: &LayerNorm, y: &Buffer) -> Result<()> {
    let LayerNorm { rows, len, epsilon, relu, .. } = *norm;
    let shape = [rows, len];
    let period = Affine::period(norm);
    let call = y.gpu().call("norm/forward", &shape).flops(8 * y.len());
    call.run([&norm.x, &norm.gains, &norm.biases], [y, &norm.moments], |cpu, [x, gains, biases], [y, moments]| {
        let affine = Affine::new(gains, biases, period, relu);
        let per_job = cpu.items_per_job(rows, 100 + len);
        let jobs = x.chunks(per_job * len).zip(y.chunks_mut(per_job * len)).zip(moments.chunks_mut(2 * per_job));
        cpu.each(jobs, |((x, y), moments)| vectorised!(cpu, normalise(&affine, len, epsilon, x, y, moments)));
    })
}

#[inline(always)]
fn normalise<V: Vector>(affine: &Affine, len: usize, epsilon: f32, x: &[f32], y: &mut [f32], moments: &mut [f32]) {
    let period = affine.gains.len();
    for ((x, y), moments) in x.chunks(len).zip(y.chunks_mut(len)).zip(moments.as_chunks_mut().0) {
        *moments = moments_of::<V>(x, epsilon);
        let [mean, inverse_std] = *moments;
        for (x, y) in x.chunks(period).zip(y.chunks_mut(period)) {
            for at in V::starts(x.len()) {
                let value = affine.apply((V::load(&x[at..]) - mean) * inverse_std, at);
                if affine.relu { value.at_least(0.0) } else { value }.store(&mut y[at..]);
            }
        }
    }
}

/// Each run is measured from its own mean, as `mean(x^2) - mean(x)^2` would cancel when the mean is large. The runs
/// are then merged by the rule of Chan, Golub and LeVeque.
#[inline(always)]
fn moments_of<V: Vector>(row: &[f32], epsilon: f32) -> [f32; 2] {
    let mut seen = 0.0;
    let mut mean = 0.0;
    let mut squares = 0.0;
    for run in row.chunks(RUN) {
        let centre = short_sum::<V>(run) / run.len() as f32;
        let mut gaps = V::zero();
        let mut squared_gaps = V::zero();
        for values in run.chunks(V::LANES) {
            let gap = V::load_or(values, centre) - centre;
            gaps = gaps + gap;
            squared_gaps = gap.mul_add(gap, squared_gaps);
        }
        let count = run.len() as f64;
        let correction = f64::from(gaps.sum()) / count;
        let shift = f64::from(centre) + correction - mean;
        let share = count / (seen + count);
        squares += f64::from(squared_gaps.sum()) - count * correction * correction + shift * shift * seen * share;
        mean += shift * share;
        seen += count;
    }
    [mean as f32, (squares.abs() / seen + f64::from(epsilon)).sqrt().recip() as f32]
}

/// Returns partial sums of the gradients of the gains and of the biases, each `[runs, channels]`.
pub(super) fn backward(norm: &LayerNorm, dy: &Buffer, dx: &Buffer) -> Result<[Buffer; 2]> {
    let LayerNorm { rows, len, relu, .. } = *norm;
    let shape = [rows, len];
    let period = Affine::period(norm);
    let per_job = rows.div_ceil(MAX_JOBS).max(1 + (1 << 14) / len);
    let partials_len = rows.div_ceil(per_job) * period;
    let partials = [dy.gpu().alloc(partials_len)?, dy.gpu().alloc(partials_len)?];
    let call = dy.gpu().call("norm/backward", &shape).flops(16 * dy.len());
    let inputs = [&norm.x, &norm.gains, &norm.biases, &norm.moments, dy];
    call.run(
        inputs,
        [dx, &partials[0], &partials[1]],
        |cpu, [x, gains, biases, moments, dy], [dx, d_gains, d_biases]| {
            let affine = Affine::new(gains, biases, period, relu);
            let sums = d_gains.chunks_mut(period).zip(d_biases.chunks_mut(period));
            cpu.each_if_large(
                x.len(),
                dx.chunks_mut(per_job * len).zip(sums).enumerate(),
                |(job, (dx, (d_gains, d_biases)))| {
                    d_gains.fill(0.0);
                    d_biases.fill(0.0);
                    for (row, dx) in (job * per_job..).zip(dx.chunks_mut(len)) {
                        let [x, dy] = [x, dy].map(|values| &values[row * len..][..len]);
                        let moments = [moments[2 * row], moments[2 * row + 1]];
                        vectorised!(cpu, differentiate(&affine, [x, dy], moments, [dx, d_gains, d_biases]));
                    }
                },
            );
        },
    )?;
    Ok(partials)
}

/// With n the normalised input and g = dy * gain: dx = (g - mean(g) - n * mean(g * n)) / std.
#[inline(always)]
fn differentiate<V: Vector>(
    affine: &Affine,
    [x, dy]: [&[f32]; 2],
    [mean, inverse_std]: [f32; 2],
    [dx, d_gains, d_biases]: [&mut [f32]; 3],
) {
    let period = affine.gains.len();
    let mut totals = [V::zero(); 2];
    // The first pass leaves g in `dx`.
    for ((x, dy), dx) in x.chunks(period).zip(dy.chunks(period)).zip(dx.chunks_mut(period)) {
        let mut sums = [V::zero(); 2];
        for at in V::starts(x.len()) {
            let n = (V::load_or(&x[at..], mean) - mean) * inverse_std;
            let d = affine.gate(V::load(&dy[at..]), n, at);
            let g = d * V::load(&affine.gains[at..]);
            (d * n).add_to(&mut d_gains[at..]);
            d.add_to(&mut d_biases[at..]);
            g.store(&mut dx[at..]);
            sums = [sums[0] + g, g.mul_add(n, sums[1])];
        }
        totals = [totals[0] + sums[0], totals[1] + sums[1]];
    }
    let mean_g = totals[0].sum() / x.len() as f32;
    let mean_gn = totals[1].sum() / x.len() as f32;
    for (x, dx) in x.chunks(V::LANES).zip(dx.chunks_mut(V::LANES)) {
        let n = (V::load(x) - mean) * inverse_std;
        ((V::load(dx) - mean_g - n * mean_gn) * inverse_std).store(dx);
    }
}
