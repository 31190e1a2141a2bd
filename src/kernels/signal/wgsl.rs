//! The launchers of the shaders in `signal/`.

use super::{Proportions, Spectrogram, THRESHOLDS};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static SPECTROGRAM: Shader = shader!("signal/spectrogram", width: ["1"]);
static PROPORTIONS: Shader = shader!("signal/proportions");

pub(crate) static SHADERS: &[&Shader] = &[&SPECTROGRAM, &PROPORTIONS];

pub(super) fn spectrogram(own: &Spectrogram, frames: &Buffer, result: &Buffer) -> Result<()> {
    (frames.gpu().launch(&SPECTROGRAM))
        .option("width", "1")
        .buffer("frames", frames)
        .buffer("turns", &own.turns)
        .buffer("bands", &own.bands)
        .buffer("result", result)
        .size("rows", own.rows)
        .size("columns", own.columns)
        .size("band_count", own.band_count())
        .float("least_energy", own.least_energy)
        .flops(own.flops(frames))
        .groups(frames.len() / own.len())
}

pub(super) fn proportions(own: &Proportions, series: &Buffer, groups: &Buffer, result: &Buffer) -> Result<()> {
    (series.gpu().launch(&PROPORTIONS))
        .buffer("series", series)
        .buffer("groups", groups)
        .buffer("taps", own.taps)
        .buffer("thresholds", own.thresholds)
        .buffer("result", result)
        .size("steps", own.steps)
        .size("channels", own.channels)
        .size("group_count", own.groups.len())
        .flops(own.flops(result))
        .threads(result.len() / THRESHOLDS / 4)
}
