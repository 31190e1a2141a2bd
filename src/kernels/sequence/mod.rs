//! A 1-D convolution on the shared core, max-pooled over time, and its sparse backward pass.

mod cpu;
pub(super) mod wgsl;

use super::conv::{Conv, Window};
use super::elementwise::Unary;
use super::gemm::Epilogue;
use super::reduce::sum;
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// Inputs `[sequences, steps, channels]` under weights `[filters, taps, channels]`.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub sequences: usize,
    pub steps: usize,
    pub channels: usize,
    pub filters: usize,
    pub taps: usize,
}

impl Sizes {
    /// The windows of one sequence.
    fn positions(&self) -> usize {
        self.steps + 1 - self.taps
    }
}

/// A forward pass, with what its gradients need.
pub(crate) struct Peaks {
    sizes: Sizes,
    /// `[sequences, filters]`.
    pub peaks: Buffer,
    /// The step at which each peak's window starts, as a float, or -1 where no response is above 0.
    winners: Buffer,
}

impl Peaks {
    /// `lengths` says how many windows of each sequence count.
    pub fn forward(sizes: Sizes, [x, weights, bias]: [&Buffer; 3], lengths: &[u32]) -> Result<Self> {
        let gpu = x.gpu();
        let Sizes { sequences, steps, channels, filters, taps } = sizes;
        within_limit("a sequence, or its filters' taps,", steps.max(filters * taps), MAX_LOOP)?;
        let kernel = [1, taps];
        let padding = [0; 2];
        let window = Window { images: sequences, height: 1, width: steps, channels, kernel, stride: 1, padding };
        let responses =
            Conv { window, filters }.forward(x, weights, Epilogue { bias: Some(bias), ..Epilogue::NONE })?;
        let pass = Self { sizes, peaks: gpu.alloc(sequences * filters)?, winners: gpu.alloc(sequences * filters)? };
        on_backend!(gpu, find_peaks(&pass, &responses, &gpu.upload(lengths)?))?;
        Ok(pass)
    }

    pub fn input_gradient(&self, weights: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
        let Sizes { sequences, steps, channels, .. } = self.sizes;
        let dx = weights.gpu().alloc(sequences * steps * channels)?;
        on_backend!(dx.gpu(), input_gradient(self, weights, d_peaks, &dx))?;
        Ok(dx)
    }

    pub fn weight_gradient(&self, x: &Buffer, d_peaks: &Buffer) -> Result<Buffer> {
        on_backend!(x.gpu(), weight_gradient(self, x, d_peaks))
    }

    pub fn bias_gradient(&self, d_peaks: &Buffer) -> Result<Buffer> {
        sum(&Unary::Relu.backward(&self.peaks, d_peaks)?, [1, self.sizes.sequences, self.sizes.filters], 1.0)
    }
}
