//! The launchers of the shaders in `sequence/`.

use super::{Peaks, Sizes};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::reduce::combine;
use crate::kernels::reduce::wgsl::RUN;
use crate::kernels::{WIDTHS, pack_width};

static PEAKS: Shader = shader!("sequence/peaks", width: WIDTHS);
static PEAK_GRADIENT: Shader = shader!("sequence/peak_gradient", of: ["weights", "input"], width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&PEAKS, &PEAK_GRADIENT];

pub(super) fn find_peaks(pass: &Peaks, responses: &Buffer, lengths: &Buffer) -> Result<()> {
    let (width, width_name) = pack_width(&[pass.sizes.filters]);
    (responses.gpu().launch(&PEAKS))
        .option("width", width_name)
        .buffer("responses", responses)
        .buffer("lengths", lengths)
        .buffer("peaks", &pass.peaks)
        .buffer("winners", &pass.winners)
        .size("positions", pass.sizes.positions())
        .size("filters", pass.sizes.filters / width)
        .threads(pass.peaks.len() / width)
}

pub(super) fn input_gradient(pass: &Peaks, weights: &Buffer, d_peaks: &Buffer, dx: &Buffer) -> Result<()> {
    gradient(pass, "input", [weights, d_peaks, dx], pass.sizes.sequences * pass.sizes.channels)
}

pub(super) fn weight_gradient(pass: &Peaks, x: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
    let Sizes { sequences, channels, filters, taps, .. } = pass.sizes;
    let runs = sequences.div_ceil(RUN).max(1);
    let len = filters * taps * channels;
    let partials = x.gpu().alloc(runs * len)?;
    gradient(pass, "weights", [x, d_peaks, &partials], partials.len())?;
    combine(partials, [1, runs, len])
}

/// `jobs` counts the threads that it would take without vector loads.
fn gradient(pass: &Peaks, of: &str, [other, d_peaks, result]: [&Buffer; 3], jobs: usize) -> Result<()> {
    let Sizes { sequences, steps, channels, filters, taps } = pass.sizes;
    let (width, width_name) = pack_width(&[channels]);
    (other.gpu().launch(&PEAK_GRADIENT))
        .option("of", of)
        .option("width", width_name)
        .buffer("d_peaks", d_peaks)
        .buffer("winners", &pass.winners)
        .buffer("other", other)
        .buffer("result", result)
        .size("sequences", sequences)
        .size("steps", steps)
        .size("filters", filters)
        .size("taps", taps)
        .size("channels", channels / width)
        .size("run", RUN)
        .threads(jobs / width)
}
