//! Layer norm with a gain and a bias per channel, and an optional ReLU.

use super::reduce::{LANES, Rows, combine};
use super::{WIDTHS, pack_width};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static FORWARD: Shader = shader!("norm/forward", lanes: LANES, width: WIDTHS);
pub(super) static BACKWARD: Shader = shader!("norm/backward", lanes: LANES, width: WIDTHS);

/// A layer norm that has run forward, with what its gradients need.
pub(crate) struct LayerNorm {
    inputs: [Buffer; 3],
    moments: Buffer,
    rows: Rows,
    /// How many positions (pixels, say) of a row its threads work on at once.
    abreast: usize,
    relu: bool,
}

impl LayerNorm {
    /// Normalises `rows` rows of `len` elements, a whole number of times the length of `gain`. Also returns the result.
    pub fn forward(inputs @ [x, gain, _]: [&Buffer; 3], [rows, len]: [usize; 2], relu: bool) -> Result<(Self, Buffer)> {
        let (gpu, width) = (x.gpu(), pack_width(&[gain.len()]).0);
        let (y, moments) = (gpu.alloc(x.len())?, gpu.alloc(2 * rows)?);
        let rows = Rows::new(gpu, rows, len / width)?;
        let abreast = (rows.lanes * width / gain.len()).clamp(1, len / gain.len());
        let norm = Self { inputs: inputs.map(Buffer::clone), moments, rows, abreast, relu };
        norm.run(gpu.launch(&FORWARD).buffer("y", &y).flops(8 * x.len()))?;
        Ok((norm, y))
    }

    /// The gradients of the input, the gain and the bias.
    pub fn backward(&self, dy: &Buffer) -> Result<[Buffer; 3]> {
        let (gpu, runs, channels) = (dy.gpu(), self.rows.count * self.abreast, self.inputs[1].len());
        let (dx, d_gains, d_biases) = (gpu.alloc(dy.len())?, gpu.alloc(runs * channels)?, gpu.alloc(runs * channels)?);
        let launch = gpu.launch(&BACKWARD).buffer("dy", dy).buffer("dx", &dx).flops(16 * dy.len());
        self.run(launch.buffer("d_gains", &d_gains).buffer("d_biases", &d_biases))?;
        Ok([dx, combine(d_gains, [1, runs, channels])?, combine(d_biases, [1, runs, channels])?])
    }

    fn run<'a>(&'a self, launch: Launch<'a>) -> Result<()> {
        let [x, gains, biases] = &self.inputs;
        let (width, width_name) = pack_width(&[gains.len()]);
        let launch = launch
            .option("width", width_name)
            .buffer("x", x)
            .buffer("gains", gains)
            .buffer("biases", biases)
            .buffer("moments", &self.moments)
            .size("channels", gains.len() / width)
            .size("stride", self.abreast * gains.len() / width)
            .size("relu", self.relu.into())
            .shape(&[self.rows.count, self.rows.len * width]);
        self.rows.run(launch)
    }
}
