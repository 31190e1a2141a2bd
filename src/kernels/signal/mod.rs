//! The kernels of recordings: the spectrogram, and MiniRocket's convolutions with their pooling.

mod cpu;
pub(super) mod wgsl;

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// A frame and its transform must fit in a workgroup's memory.
const LONGEST_FRAME: usize = 1024;
const MOST_BANDS: usize = 256;

/// The taps of a filter, the filters of a [`FilterGroup`], and the thresholds of a filter. The shader has the same.
pub(crate) const TAPS: usize = 9;
pub(crate) const FILTERS: usize = 16;
pub(crate) const THRESHOLDS: usize = 4;

/// A triangle of weights over the bins of a Fourier transform. Its corners are counted in bins, and need not be whole.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Band {
    pub start: f32,
    pub peak: f32,
    pub end: f32,
    pub height: f32,
}

/// The transform of frames of `rows * columns` samples. It is quickest where the two are about equal.
struct Spectrogram {
    rows: usize,
    columns: usize,
    turns: Buffer,
    bands: Buffer,
    least_energy: f32,
}

impl Spectrogram {
    fn len(&self) -> usize {
        self.rows * self.columns
    }

    fn band_count(&self) -> usize {
        self.bands.len() / 4
    }

    fn flops(&self, frames: &Buffer) -> usize {
        4 * frames.len() * (self.rows + self.columns)
    }
}

/// For each frame of `len` samples under Hann's window, the logarithm of its energy in each of the `bands`.
pub(crate) fn log_energies(frames: &Buffer, len: usize, bands: &[Band], least_energy: f32) -> Result<Buffer> {
    within_limit("a frame of sound", len, LONGEST_FRAME)?;
    within_limit("the bands of a spectrogram", bands.len(), MOST_BANDS)?;
    let gpu = frames.gpu();
    let rows = (1..=len.isqrt()).rfind(|&rows| len.is_multiple_of(rows)).unwrap_or(1);
    let angles = (0..len).map(|sample| TAU * sample as f64 / len as f64);
    let turns = gpu.upload(&Vec::from_iter(angles.flat_map(|angle| [angle.cos() as f32, angle.sin() as f32])))?;
    let own = Spectrogram { rows, columns: len / rows, turns, bands: gpu.upload(bands)?, least_energy };
    let result = gpu.alloc(frames.len() / len * bands.len())?;
    on_backend!(gpu, spectrogram(&own, frames, &result))?;
    Ok(result)
}

/// What [`FILTERS`] filters have in common.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FilterGroup {
    pub channel: u32,
    /// The steps from one tap to the next.
    pub dilation: u32,
    /// 1 if the first and the last value go on outside the series, and 0 if zeros do.
    pub repeats_edges: u32,
    /// 1 if they read the change from the step before, in place of the value.
    pub reads_changes: u32,
}

impl FilterGroup {
    /// How many steps its filters reach past each end of a series.
    pub fn reach(self) -> usize {
        TAPS / 2 * self.dilation as usize
    }

    /// Writes what the filters read of a series `[steps, channels]`, with [`Self::reach`] more values at each end.
    #[inline(always)]
    pub fn read(self, series: &[f32], channels: usize, padded: &mut [f32]) {
        let (before, rest) = padded.split_at_mut(self.reach());
        let (inside, after) = rest.split_at_mut(series.len() / channels);
        let values = &series[self.channel as usize..];
        match channels {
            1 => inside.copy_from_slice(values),
            _ => inside.iter_mut().zip(values.chunks(channels)).for_each(|(own, step)| *own = step[0]),
        }
        if self.reads_changes == 1 {
            let mut previous = inside[0];
            inside.iter_mut().for_each(|own| *own -= std::mem::replace(&mut previous, *own));
        }
        let repeats_edges = self.repeats_edges == 1;
        before.fill(if repeats_edges { inside[0] } else { 0.0 });
        after.fill(if repeats_edges { inside[inside.len() - 1] } else { 0.0 });
    }
}

/// Series `[count, steps, channels]` under taps `[groups, TAPS, FILTERS]` and thresholds `[groups, THRESHOLDS, FILTERS]`.
pub(crate) struct Proportions<'a> {
    pub steps: usize,
    pub channels: usize,
    pub groups: &'a [FilterGroup],
    pub taps: &'a Buffer,
    pub thresholds: &'a Buffer,
}

impl Proportions<'_> {
    /// For each series and each threshold, the share of the steps at which its filter's response is above it.
    pub fn forward(&self, series: &Buffer) -> Result<Buffer> {
        within_limit("a window of a series", self.steps, MAX_LOOP)?;
        let gpu = series.gpu();
        let result = gpu.alloc(series.len() / (self.steps * self.channels) * self.thresholds.len())?;
        on_backend!(gpu, proportions(self, series, &gpu.upload(self.groups)?, &result))?;
        Ok(result)
    }

    fn flops(&self, result: &Buffer) -> usize {
        result.len() / THRESHOLDS * self.steps * 2 * (TAPS + THRESHOLDS)
    }
}
