//! The spectrogram, and the random convolutions of series.

use std::f64::consts::TAU;

use super::case::Values;
use super::elementwise::indices;
use super::{Case, spelled};
use crate::autograd::Tensor;
use crate::kernels::signal::{Band, FILTERS, FilterGroup, TAPS, THRESHOLDS};

const LEAST_ENERGY: f32 = 0.05;

pub(super) fn checks() -> Vec<Case> {
    // 37 has no factors, and 1,024 is the longest frame.
    let spectrograms = [[1, 2, 1], [19, 37, 5], [35, 200, 32], [3, 400, 80], [2, 1024, 7]].map(spectrogram);
    let convolutions = [[1, 1, 1, 1], [3, 24, 1, 12], [7, 37, 3, 9], [2, 2048, 2, 5]].map(random_convolutions);
    spectrograms.into_iter().chain(convolutions).collect()
}

/// The convolutions give 9,984 features, about as many as MiniRocket.
pub(super) fn benchmarks() -> Vec<Case> {
    vec![spectrogram([1000, 400, 80]), random_convolutions([64, 256, 1, 156])]
}

fn spectrogram(sizes @ [frames, len, band_count]: [usize; 3]) -> Case {
    let corner = |index: usize| (index as f32 / (band_count + 1) as f32).powf(1.5) * (len as f32 / 2.0 + 0.25);
    let band = |i| Band { start: corner(i), peak: corner(i + 1), end: corner(i + 2), height: 1.0 / (1 + i) as f32 };
    let bands = Vec::from_iter((0..band_count).map(band));
    let on_host = bands.clone();
    let reference = move |x: &[Values]| {
        let turns = Vec::from_iter((0..len).map(|sample| (TAU * sample as f64 / len as f64).sin_cos()));
        let of_frame = |frame: &[f64]| {
            let power = |bin: usize| {
                let [mut real, mut imaginary] = [0.0; 2];
                for (sample, value) in frame.iter().enumerate() {
                    let tapered = value * (0.5 - 0.5 * turns[sample].1);
                    let (sine, cosine) = turns[sample * bin % len];
                    real += tapered * cosine;
                    imaginary -= tapered * sine;
                }
                real * real + imaginary * imaginary
            };
            let powers = Vec::from_iter((0..=len / 2).map(power));
            let energy = |band: &Band| {
                let [start, peak, end, height] = [band.start, band.peak, band.end, band.height].map(f64::from);
                let weight = |bin: f64| ((bin - start) / (peak - start)).min((end - bin) / (end - peak)).max(0.0);
                height * powers.iter().enumerate().map(|(bin, power)| weight(bin as f64) * power).sum::<f64>()
            };
            Vec::from_iter(on_host.iter().map(|band| energy(band).max(LEAST_ENERGY.into()).ln()))
        };
        vec![x[0].chunks(len).flat_map(of_frame).collect()]
    };
    let run = move |_: &_, x: &[Tensor]| Ok(vec![x[0].spectrogram(&bands, LEAST_ENERGY)?]);
    // What a fast Fourier transform of real samples needs.
    let flops = frames * len * len.ilog2() as usize * 5 / 2;
    Case::kernel(format!("spectrogram/{}", spelled(&sizes)), &[&[frames, len]], run, reference).flops(flops)
}

/// Values and taps are multiples of an eighth, so that every response is exact, and no rounding can carry one across a
/// threshold.
fn random_convolutions(sizes @ [count, steps, channels, group_count]: [usize; 4]) -> Case {
    let group = |index: usize| FilterGroup {
        channel: (index % channels) as u32,
        dilation: (1 + index * index % steps.div_ceil(4)) as u32,
        repeats_edges: (index % 2) as u32,
        reads_changes: u32::from(index % 3 == 1),
    };
    let groups = Vec::from_iter((0..group_count).map(group));
    let on_host = groups.clone();
    let reference = move |x: &[Values]| {
        let shares = |[series, index, filter]: [usize; 3]| {
            let FilterGroup { channel, dilation, repeats_edges, reads_changes } = on_host[index];
            let value = |step: usize| x[0][(series * steps + step) * channels + channel as usize];
            let read = |step: isize| {
                let inside = step.clamp(0, steps as isize - 1) as usize;
                let own = value(inside) - f64::from(reads_changes) * value(inside.saturating_sub(1));
                if inside as isize == step || repeats_edges == 1 { own } else { 0.0 }
            };
            let term = |step: usize, tap: usize| {
                x[1][(index * TAPS + tap) * FILTERS + filter]
                    * read(step as isize + (tap as isize - 4) * dilation as isize)
            };
            let responses = Vec::from_iter((0..steps).map(|step| (0..TAPS).map(|tap| term(step, tap)).sum::<f64>()));
            std::array::from_fn::<_, THRESHOLDS, _>(|level| {
                let threshold = x[2][(index * THRESHOLDS + level) * FILTERS + filter];
                responses.iter().filter(|&&response| response > threshold).count() as f64 / steps as f64
            })
        };
        let all = Vec::from_iter(indices([count, group_count, FILTERS]).map(shares));
        let in_order = indices([count * group_count, THRESHOLDS, FILTERS]);
        vec![in_order.map(|[group, level, filter]| all[group * FILTERS + filter][level]).collect()]
    };
    let shapes: [&[usize]; 3] =
        [&[count, steps, channels], &[group_count, TAPS, FILTERS], &[group_count, THRESHOLDS, FILTERS]];
    let run = move |_: &_, x: &[Tensor]| Ok(vec![x[0].proportions_above(&groups, &x[1], &x[2])?]);
    let eighths = |_, draw: f32| (8.0 * draw).round() / 8.0;
    Case::kernel(format!("random-convolutions/{}", spelled(&sizes)), &shapes, run, reference)
        .fill(0, eighths)
        .fill(1, eighths)
        .flops(count * steps * group_count * FILTERS * 2 * (TAPS + THRESHOLDS))
}
