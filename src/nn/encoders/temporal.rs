//! The trainable encoder of series and sounds. A window is cut into parts that overlap by half, and each part goes alone
//! through one-dimensional convolutions and two dense layers, all with layer norm and ReLU.

use super::Footprint;
use super::maps::{Conv, Maps, Norm};
use super::window_encoder::WindowEncoder;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights};
use crate::{Error, Result};

/// Convolutions shorten a part until it has at most this many steps.
const LONGEST_FLATTENED: usize = 12;
const FILTERS: usize = 32;
const STRIDE: usize = 3;

pub(super) struct Temporal {
    /// For each step of each part in turn, that step of the window.
    steps_of_parts: Vec<u32>,
    parts: usize,
    convolutions: Vec<(Conv, Norm)>,
    dense: Vec<(Linear, Norm)>,
    width: usize,
    footprint: Footprint,
}

impl Temporal {
    pub fn new(builder: &mut Builder, [steps, channels]: [usize; 2], parts: usize, width: usize) -> Result<Self> {
        if !(1..steps).contains(&parts) {
            return Err(Error::input(format!("a window of {steps} steps cannot be cut into {parts} parts")));
        }
        let part_len = 2 * steps / (parts + 1);
        let start = |part: usize| part * (steps - part_len) / (parts - 1).max(1);
        let steps_of_parts = (0..parts).flat_map(|part| start(part) as u32..(start(part) + part_len) as u32).collect();

        let mut maps = Maps { sides: [1, part_len], channels, footprint: Footprint::default() };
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
        Ok(Self { steps_of_parts, parts, convolutions, dense, width, footprint: maps.footprint.times(parts) })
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
        let [count, steps, channels] = windows.dims("temporal")?;
        let of_window =
            |window: usize| self.steps_of_parts.iter().map(move |step| Some((window * steps) as u32 + step));
        let rows =
            windows.reshape(&[count * steps, channels])?.embedding(&Vec::from_iter((0..count).flat_map(of_window)))?;
        let all_parts = count * self.parts;
        let mut x = rows.reshape(&[all_parts, 1, self.steps_of_parts.len() / self.parts, channels])?;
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
