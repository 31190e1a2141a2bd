//! The quick encoder for images. Every convolution halves the sides, and a wide dense layer follows. Its features come
//! after a ReLU, so that their mean over the patches still tells what the patches hold.

use super::maps::{ConvStack, Maps, Norm, Window};
use super::patchwise::PatchEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights};

pub(super) struct Strided {
    convolutions: ConvStack,
    dense: Linear,
    norm: Norm,
    width: usize,
}

impl Strided {
    pub fn new(builder: &mut Builder, maps: &mut Maps, filters: &[usize], width: usize) -> Result<Self> {
        let convolutions = ConvStack::new(builder, maps, filters, |index, sides| window(sides, index == 0))?;
        maps.dense(width);
        let dense = Linear::new(builder, "encoder.dense", convolutions.flattened, width)?;
        Ok(Self { convolutions, dense, norm: maps.norm(builder, "encoder.dense")?, width })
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
        let maps = self.convolutions.forward(weights, patches)?;
        let features = self.dense.forward(weights, &maps, Activation::Identity)?;
        self.norm.forward(weights, &features.reshape(&[patches.shape()[0], self.width])?)
    }
}
