//! A 1-D convolution on the shared core, max-pooled over time, and its sparse backward pass.

use super::conv::{Conv, Window};
use super::gemm::Epilogue;
use super::reduce::{RUN, combine, sum};
use super::{MAX_LOOP, WIDTHS, pack_width, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::elementwise::Unary;

pub(super) static PEAKS: Shader = shader!("sequence/peaks", width: WIDTHS);
pub(super) static PEAK_GRADIENT: Shader = shader!("sequence/peak_gradient", of: ["weights", "input"], width: WIDTHS);

/// Inputs `[sequences, steps, channels]` under weights `[filters, taps, channels]`.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub sequences: usize,
    pub steps: usize,
    pub channels: usize,
    pub filters: usize,
    pub taps: usize,
}

/// A forward pass, with what its gradients need.
pub(crate) struct Peaks {
    sizes: Sizes,
    /// `[sequences, filters]`.
    pub peaks: Buffer,
    winners: Buffer,
}

impl Peaks {
    /// `lengths` says how many windows of each sequence count.
    pub fn forward(sizes: Sizes, [x, weights, bias]: [&Buffer; 3], lengths: &[u32]) -> Result<Self> {
        let (gpu, Sizes { sequences, steps, channels, filters, taps }) = (x.gpu(), sizes);
        within_limit("a sequence, or its filters' taps,", steps.max(filters * taps), MAX_LOOP)?;
        let (kernel, padding) = ([1, taps], [0; 2]);
        let window = Window { images: sequences, height: 1, width: steps, channels, kernel, stride: 1, padding };
        let responses =
            Conv { window, filters }.forward(x, weights, Epilogue { bias: Some(bias), ..Epilogue::NONE })?;
        let (peaks, winners) = (gpu.alloc(sequences * filters)?, gpu.alloc(sequences * filters)?);
        let (width, width_name) = pack_width(&[filters]);
        gpu.launch(&PEAKS)
            .option("width", width_name)
            .buffer("responses", &responses)
            .buffer("lengths", &gpu.upload(lengths)?)
            .buffer("peaks", &peaks)
            .buffer("winners", &winners)
            .size("positions", window.out_width())
            .size("filters", filters / width)
            .threads(peaks.len() / width)?;
        Ok(Self { sizes, peaks, winners })
    }

    pub fn input_gradient(&self, weights: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
        let Sizes { sequences, steps, channels, .. } = self.sizes;
        self.gradient("input", weights, d_peaks, sequences * channels, steps)
    }

    pub fn weight_gradient(&self, x: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
        let Sizes { sequences, channels, filters, taps, .. } = self.sizes;
        let (runs, len) = (sequences.div_ceil(RUN).max(1), filters * taps * channels);
        combine(self.gradient("weights", x, d_peaks, runs * len, 1)?, [1, runs, len])
    }

    pub fn bias_gradient(&self, d_peaks: &Buffer) -> Result<Buffer> {
        sum(&Unary::Relu.backward(&self.peaks, d_peaks)?, [1, self.sizes.sequences, self.sizes.filters], 1.0)
    }

    /// There are `jobs` scalar jobs, each of which writes `each` values.
    fn gradient(&self, of: &str, other: &Buffer, d_peaks: &Buffer, jobs: usize, each: usize) -> Result<Buffer> {
        let Sizes { sequences, steps, channels, filters, taps } = self.sizes;
        let ((width, width_name), result) = (pack_width(&[channels]), other.gpu().alloc(jobs * each)?);
        (other.gpu().launch(&PEAK_GRADIENT))
            .option("of", of)
            .option("width", width_name)
            .buffer("d_peaks", d_peaks)
            .buffer("winners", &self.winners)
            .buffer("other", other)
            .buffer("result", &result)
            .size("sequences", sequences)
            .size("steps", steps)
            .size("filters", filters)
            .size("taps", taps)
            .size("channels", channels / width)
            .size("run", RUN)
            .threads(jobs / width)?;
        Ok(result)
    }
}
