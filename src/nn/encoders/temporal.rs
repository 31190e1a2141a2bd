//! The trainable encoder of series and sounds. Each part of a window goes alone through one-dimensional convolutions and
//! two dense layers, all with layer norm and ReLU.

use super::Footprint;
use super::maps::{Conv, Maps, Norm};
use super::window_encoder::WindowEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Framing, Linear, Weights};

/// Convolutions shorten a part until it has at most this many steps.
const LONGEST_FLATTENED: usize = 12;
const FILTERS: usize = 32;
const STRIDE: usize = 3;

pub(super) struct Temporal {
    parts: usize,
    convolutions: Vec<(Conv, Norm)>,
    dense: Vec<(Linear, Norm)>,
    width: usize,
    footprint: Footprint,
}

impl Temporal {
    pub fn new(builder: &mut Builder, framing: &Framing, width: usize) -> Result<Self> {
        let [parts, channels] = [framing.parts, framing.channels()];
        let mut maps = Maps { sides: [1, framing.part_len()], channels, footprint: Footprint::default() };
        maps.step(channels, 1);
        let mut convolutions = Vec::new();
        while maps.sides[1] > LONGEST_FLATTENED {
            let name = format!("encoder.{}", convolutions.len());
            convolutions.push((maps.conv_in_time(builder, &name, FILTERS, STRIDE)?, maps.norm(builder, &name)?));
        }
        let mut dense = Vec::new();
        for name in ["encoder.hidden", "encoder.dense"] {
            let inputs = maps.len();
            maps.dense(width);
            dense.push((Linear::new(builder, name, inputs, width)?, maps.norm(builder, name)?));
        }
        Ok(Self { parts, convolutions, dense, width, footprint: maps.footprint.times(parts) })
    }
}

impl WindowEncoder for Temporal {
    fn shape(&self) -> [usize; 2] {
        [self.parts, self.width]
    }

    fn footprint(&self) -> Footprint {
        self.footprint
    }

    fn forward(&self, weights: &Weights, windows: &Tensor) -> Result<Tensor> {
        let [count, rows, channels] = windows.dims("temporal")?;
        let all_parts = count * self.parts;
        let mut x = windows.reshape(&[all_parts, 1, rows / self.parts, channels])?;
        for (conv, norm) in &self.convolutions {
            x = norm.forward(weights, &conv.forward(weights, &x, Activation::Identity)?)?;
        }
        for (layer, norm) in &self.dense {
            let features =
                layer.forward(weights, &x.reshape(&[all_parts, x.len() / all_parts.max(1)])?, Activation::Identity)?;
            x = norm.forward(weights, &features.reshape(&[all_parts, self.width])?)?;
        }
        Ok(x)
    }
}
