//! Layers on feature maps. They are declared in the order in which they run, so that each knows the shape of its input.

use super::Footprint;
use crate::Result;
use crate::autograd::{Activation, Sliding, Tensor};
use crate::nn::{Builder, Init, Param, Role, Weights, fan_in};

/// The shape of one patch's feature map after the layers declared so far, and the memory that those layers take.
#[derive(Clone, Copy)]
pub(super) struct Maps {
    pub sides: [usize; 2],
    pub channels: usize,
    pub footprint: Footprint,
}

/// The square window of a convolution or of pooling.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub size: usize,
    pub stride: usize,
    pub padding: usize,
}

impl Window {
    /// A window of an odd `size` that is padded so that it is centred on each position.
    pub const fn centred(size: usize, stride: usize) -> Self {
        Self { size, stride, padding: size / 2 }
    }

    pub fn sliding(self) -> Sliding {
        Sliding { stride: self.stride, padding: [self.padding; 2] }
    }
}

impl Maps {
    pub fn len(&self) -> usize {
        self.sides[0].saturating_mul(self.sides[1]).saturating_mul(self.channels)
    }

    /// Records a layer whose output has `channels` channels, and sides that are `stride` times shorter.
    pub fn step(&mut self, channels: usize, stride: usize) {
        self.reach(self.sides.map(|side| side.div_ceil(stride)), channels, 0);
    }

    /// Records a dense layer that turns the whole map into `width` features.
    pub fn dense(&mut self, width: usize) {
        self.reach([1, 1], width, self.len());
    }

    /// Records a layer with an output of this shape, each element of which is a weighted sum of `inputs` values.
    fn reach(&mut self, sides: [usize; 2], channels: usize, inputs: usize) {
        self.sides = sides;
        self.channels = channels;
        let Footprint { widest, kept, multiply_adds } = self.footprint;
        self.footprint = Footprint {
            widest: widest.max(self.len()),
            kept: kept.saturating_add(self.len()),
            multiply_adds: multiply_adds.saturating_add(self.len().saturating_mul(inputs)),
        };
    }

    /// Declares a convolution. `inits` gives the initialisation of its weights and bias from the number of inputs to
    /// each output.
    pub fn conv(
        &mut self,
        builder: &mut Builder,
        name: &str,
        filters: usize,
        window: Window,
        inits: fn(usize) -> [Init; 2],
    ) -> Result<Conv> {
        let shape = [filters, window.size, window.size, self.channels];
        let inputs = self.channels.saturating_mul(window.size * window.size);
        let [weight, bias] = inits(inputs);
        let sides = self.sides.map(|side| (side + 2 * window.padding - window.size) / window.stride + 1);
        self.reach(sides, filters, inputs);
        Ok(Conv {
            weight: builder.declare(&format!("{name}.weight"), &shape, Role::Weight, weight)?,
            bias: builder.declare(&format!("{name}.bias"), &[filters], Role::Offset, bias)?,
            sliding: window.sliding(),
        })
    }

    /// Declares a convolution along a map of one row, whose windows overlap by half.
    pub fn conv_in_time(&mut self, builder: &mut Builder, name: &str, filters: usize, stride: usize) -> Result<Conv> {
        let taps = 2 * stride;
        let shape = [filters, 1, taps, self.channels];
        let inputs = self.channels.saturating_mul(taps);
        self.reach([1, (self.sides[1] - taps) / stride + 1], filters, inputs);
        Ok(Conv {
            weight: builder.declare(&format!("{name}.weight"), &shape, Role::Weight, fan_in(inputs))?,
            bias: builder.declare(&format!("{name}.bias"), &[filters], Role::Offset, fan_in(inputs))?,
            sliding: Sliding { stride, padding: [0; 2] },
        })
    }

    pub fn norm(&mut self, builder: &mut Builder, name: &str) -> Result<Norm> {
        self.step(self.channels, 1);
        let mut declare = |part, value| {
            builder.declare(&format!("{name}.norm.{part}"), &[self.channels], Role::Offset, Init::Constant(value))
        };
        Ok(Norm { gain: declare("gain", 1.0)?, bias: declare("bias", 0.0)? })
    }
}

pub(super) struct Conv {
    weight: Param,
    bias: Param,
    sliding: Sliding,
}

impl Conv {
    pub fn forward(&self, weights: &Weights, maps: &Tensor, activation: Activation) -> Result<Tensor> {
        maps.conv2d(&weights.single(self.weight)?, &weights.single(self.bias)?, self.sliding, activation)
    }
}

/// Layer norm over each patch, then ReLU. Batch norm would leak information between patches, which would let the
/// contrastive task cheat.
pub(super) struct Norm {
    gain: Param,
    bias: Param,
}

impl Norm {
    pub fn forward(&self, weights: &Weights, maps: &Tensor) -> Result<Tensor> {
        maps.layer_norm(&weights.single(self.gain)?, &weights.single(self.bias)?, 1e-5, Activation::Relu)
    }
}

/// Convolutions in a row, each followed by a [`Norm`].
pub(super) struct ConvStack {
    layers: Vec<(Conv, Norm)>,
    /// The values in one patch's last map.
    pub flattened: usize,
}

impl ConvStack {
    /// `window` is given a layer's index, and the sides of its input.
    pub fn new(
        builder: &mut Builder,
        maps: &mut Maps,
        filters: &[usize],
        window: impl Fn(usize, [usize; 2]) -> Window,
    ) -> Result<Self> {
        let mut layers = Vec::new();
        for (index, &count) in filters.iter().enumerate() {
            let name = format!("encoder.{index}");
            let conv = maps.conv(builder, &name, count, window(index, maps.sides), |inputs| [fan_in(inputs); 2])?;
            layers.push((conv, maps.norm(builder, &name)?));
        }
        Ok(Self { layers, flattened: maps.len() })
    }

    /// Each patch's last map, as one row.
    pub fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        let maps = self.layers.iter().try_fold(patches.clone(), |maps, (conv, norm)| {
            norm.forward(weights, &conv.forward(weights, &maps, Activation::Identity)?)
        })?;
        maps.reshape(&[patches.shape()[0], self.flattened])
    }
}
