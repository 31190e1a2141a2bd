//! The quick encoder for images. Every convolution halves the sides, and a wide dense layer follows. Its features come
//! after a ReLU, so that their mean over the patches still tells what the patches hold.

use super::maps::{Conv, Maps, Norm, Window};
use super::patchwise::PatchEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights, fan_in};

pub(super) struct Strided {
    layers: Vec<(Conv, Norm)>,
    output: (Linear, Norm),
    flattened: usize,
    width: usize,
}

impl Strided {
    pub fn new(builder: &mut Builder, maps: &mut Maps, filters: &[usize], width: usize) -> Result<Self> {
        let mut layers = Vec::new();
        for (index, &count) in filters.iter().enumerate() {
            let name = format!("encoder.{index}");
            let window = window(maps.sides, index == 0);
            let conv = maps.conv(builder, &name, count, window, |inputs| [fan_in(inputs); 2])?;
            layers.push((conv, maps.norm(builder, &name)?));
        }
        let flattened = maps.len();
        maps.dense(width);
        let output = (Linear::new(builder, "encoder.dense", flattened, width)?, maps.norm(builder, "encoder.dense")?);
        Ok(Self { layers, output, flattened, width })
    }
}

/// The window that halves these `sides`. At a stride of 2, a window covers a side exactly if both are odd or both are
/// even. Padding would add half to the work on such small maps, so only the first layer has it, and any layer whose
/// window would not fit.
fn window(sides: [usize; 2], is_first: bool) -> Window {
    let size: usize = if sides.iter().all(|side| side % 2 == 1) { 3 } else { 4 };
    let needed = size.saturating_sub(sides[0].min(sides[1])).div_ceil(2);
    Window { size, stride: 2, padding: needed.max(is_first.into()) }
}

impl PatchEncoder for Strided {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        let count = patches.shape()[0];
        let maps = self.layers.iter().try_fold(patches.clone(), |maps, (conv, norm)| {
            norm.forward(weights, &conv.forward(weights, &maps, Activation::Identity)?)
        })?;
        let (dense, norm) = &self.output;
        let features = dense.forward(weights, &maps.reshape(&[count, self.flattened])?, Activation::Identity)?;
        norm.forward(weights, &features.reshape(&[count, self.width])?)
    }
}
