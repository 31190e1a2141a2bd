//! The decoder of `bsvm`, which turns a code back into an image. It mirrors the small encoder.

use super::{Builder, Linear, Param, Role, Weights, fan_in};
use crate::Result;
use crate::autograd::{Activation, Sliding, Tensor};
use crate::data::ImageSize;

/// The names of its parameters start with this.
pub(crate) const DECODER: &str = "decoder";
/// The decoder starts from a feature map whose sides are no longer than this.
const LARGEST_FIRST_SIDE: usize = 8;
const KERNEL: usize = 3;

pub(crate) struct Decoder {
    input: Linear,
    /// The height, width and channels of the map that `input` gives.
    first_map: [usize; 3],
    layers: Vec<Layer>,
}

/// A transposed convolution.
struct Layer {
    weight: Param,
    bias: Param,
    stride: usize,
    sides: [usize; 2],
}

impl Decoder {
    /// Declares a decoder for codes of `width`.
    pub fn new(builder: &mut Builder, width: usize, size: ImageSize) -> Result<Self> {
        // The maps are worked out from the image inward, as the encoder's are, since halving rounds up.
        let mut sides = [size.height, size.width];
        let mut channels = size.channels;
        let mut layers = Vec::new();
        while layers.len() < 3 || sides[0].max(sides[1]) > LARGEST_FIRST_SIDE {
            let index = layers.len();
            let filters = 16 << index.min(2);
            let stride = if index == 0 { 1 } else { 2 };
            let init = fan_in(filters * KERNEL * KERNEL / (stride * stride));
            let mut declare =
                |part, shape: &[usize], role| builder.declare(&format!("{DECODER}.{index}.{part}"), shape, role, init);
            let weight = declare("weight", &[filters, KERNEL, KERNEL, channels], Role::Weight)?;
            layers.push(Layer { weight, bias: declare("bias", &[channels], Role::Offset)?, stride, sides });
            (sides, channels) = (sides.map(|side| side.div_ceil(stride)), filters);
        }
        layers.reverse();
        let first_map = [sides[0], sides[1], channels];
        let input = Linear::new(builder, &format!("{DECODER}.input"), width, first_map.iter().product())?;
        Ok(Self { input, first_map, layers })
    }

    /// From codes `[examples, width]` to the logit of each pixel's brightness, `[examples, height, width, channels]`.
    pub fn logits(&self, weights: &Weights, codes: &Tensor) -> Result<Tensor> {
        let first = self.input.forward(weights, codes, Activation::Identity)?;
        let first = first.reshape(&[&codes.shape()[..1], &self.first_map].concat())?;
        self.layers.iter().try_fold(first, |maps, layer| {
            let sliding = Sliding { stride: layer.stride, padding: [KERNEL / 2; 2] };
            let larger = maps.relu()?.conv2d_transposed(&weights.single(layer.weight)?, sliding, layer.sides)?;
            larger.add(&weights.single(layer.bias)?)
        })
    }
}
