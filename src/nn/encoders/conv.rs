//! The small encoder for images. It flattens its last feature map: at this size, global pooling costs accuracy.

use super::maps::{ConvStack, Maps, Window};
use super::patchwise::PatchEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights};

pub(super) struct Small {
    convolutions: ConvStack,
    output: Linear,
    width: usize,
}

impl Small {
    pub fn new(builder: &mut Builder, maps: &mut Maps, filters: &[usize], width: usize) -> Result<Self> {
        let window = |index, _| Window::centred(3, if index == 0 { 1 } else { 2 });
        let convolutions = ConvStack::new(builder, maps, filters, window)?;
        maps.dense(width);
        let output = Linear::new(builder, "encoder.output", convolutions.flattened, width)?;
        Ok(Self { convolutions, output, width })
    }
}

impl PatchEncoder for Small {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        self.output.forward(weights, &self.convolutions.forward(weights, patches)?, Activation::Identity)
    }
}
