//! Layer norm with a gain and a bias per channel, and an optional ReLU.

use super::reduce::{LANES, RUN, combine, launch_rows};
use super::{WIDTHS, pack_width};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static FORWARD: Shader = shader!("norm/forward", lanes: LANES, width: WIDTHS);
pub(super) static INPUT_GRADIENT: Shader = shader!("norm/input_gradient", lanes: LANES, width: WIDTHS);
pub(super) static PARAMETER_GRADIENT: Shader = shader!("norm/parameter_gradient", width: WIDTHS);

/// A layer norm that has run forward, with what its gradients need.
pub(crate) struct LayerNorm {
    pub y: Buffer,
    x: Buffer,
    gain: Buffer,
    moments: Buffer,
    rows: usize,
    /// A row's length, in Packs.
    len: usize,
    relu: bool,
}

impl LayerNorm {
    /// Normalises `rows` rows of `len` elements, a whole number of times the length of `gain`.
    pub fn forward(x: &Buffer, [rows, len]: [usize; 2], gain: &Buffer, bias: &Buffer, relu: bool) -> Result<Self> {
        let (y, moments) = (x.gpu().alloc(x.len())?, x.gpu().alloc(2 * rows)?);
        let len = len / pack_width(&[gain.len()]).0;
        let norm = Self { y, x: x.clone(), gain: gain.clone(), moments, rows, len, relu };
        launch_rows(norm.launch(&FORWARD).buffer("bias", bias), x.gpu().family(), rows, len)?;
        Ok(norm)
    }

    pub fn input_gradient(&self, dy: &Buffer) -> Result<Buffer> {
        let dx = dy.gpu().alloc(dy.len())?;
        let launch = self.launch(&INPUT_GRADIENT).buffer("dy", dy).buffer("dx", &dx);
        launch_rows(launch, dy.gpu().family(), self.rows, self.len)?;
        Ok(dx)
    }

    /// The gradients of the gain and of the bias.
    pub fn parameter_gradients(&self, dy: &Buffer) -> Result<[Buffer; 2]> {
        let (channels, width) = (self.gain.len(), pack_width(&[self.gain.len()]).0);
        let chunks_per_row = (self.len * width / channels).div_ceil(RUN);
        let chunks = self.rows * chunks_per_row;
        let (d_gain, d_bias) = (dy.gpu().alloc(chunks * channels)?, dy.gpu().alloc(chunks * channels)?);
        self.launch(&PARAMETER_GRADIENT)
            .buffer("dy", dy)
            .buffer("d_gain", &d_gain)
            .buffer("d_bias", &d_bias)
            .size("len", self.len)
            .size("chunks_per_row", chunks_per_row)
            .threads(chunks * channels / width)?;
        Ok([combine(d_gain, [1, chunks, channels])?, combine(d_bias, [1, chunks, channels])?])
    }

    fn launch(&self, shader: &'static Shader) -> Launch<'_> {
        let (width, width_name) = pack_width(&[self.gain.len()]);
        (self.x.gpu().launch(shader))
            .option("width", width_name)
            .buffer("x", &self.x)
            .buffer("y", &self.y)
            .buffer("gain", &self.gain)
            .buffer("moments", &self.moments)
            .size("channels", self.gain.len() / width)
            .size("relu", self.relu.into())
    }
}
