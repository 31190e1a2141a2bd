//! The small encoder for images. It flattens its last feature map: at this size, global pooling costs accuracy.

use super::maps::{Conv, Maps, Norm, Window};
use super::patchwise::PatchEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights, fan_in};

pub(super) struct Small {
    layers: Vec<(Conv, Norm)>,
    output: Linear,
    flattened: usize,
    width: usize,
}

impl Small {
    pub fn new(builder: &mut Builder, maps: &mut Maps, filters: &[usize], width: usize) -> Result<Self> {
        let mut layers = Vec::new();
        for (index, &count) in filters.iter().enumerate() {
            let name = format!("encoder.{index}");
            let window = Window::centred(3, if index == 0 { 1 } else { 2 });
            let conv = maps.conv(builder, &name, count, window, |inputs| [fan_in(inputs); 2])?;
            layers.push((conv, maps.norm(builder, &name)?));
        }
        let flattened = maps.len();
        maps.dense(width);
        Ok(Self { layers, output: Linear::new(builder, "encoder.output", flattened, width)?, flattened, width })
    }
}

impl PatchEncoder for Small {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        let maps = self.layers.iter().try_fold(patches.clone(), |maps, (conv, norm)| {
            norm.forward(weights, &conv.forward(weights, &maps, Activation::Identity)?)
        })?;
        self.output.forward(weights, &maps.reshape(&[patches.shape()[0], self.flattened])?, Activation::Identity)
    }
}
