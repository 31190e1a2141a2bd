//! The small encoder for images. It flattens its last feature map: at this size, global pooling costs accuracy.

use super::{Encoder, Parts};
use crate::autograd::{Activation, Tensor};
use crate::kernels::image::Patches;
use crate::nn::layers::ConvBlock;
use crate::nn::{Builder, Linear, Weights};
use crate::{Error, Result};

const MAX_GRID: usize = 32;

pub(super) struct ConvEncoder {
    blocks: Vec<ConvBlock>,
    output: Linear,
    grid: usize,
    flattened: usize,
    width: usize,
}

impl ConvEncoder {
    pub fn new(builder: &mut Builder, image: [usize; 3], grid: usize, filters: &[usize], width: usize) -> Result<Self> {
        let [height, across, mut channels] = image;
        let largest = (height.min(across).saturating_sub(1)).clamp(1, MAX_GRID);
        if !(1..=largest).contains(&grid) {
            return Err(Error::input(format!(
                "images of {across} x {height} px need a --grid from 1 to {largest}, not {grid}"
            )));
        }
        let mut sides = [height, across].map(|side| Patches::along(side, grid).1);
        let mut blocks = Vec::new();
        for (index, &count) in filters.iter().enumerate() {
            let stride = if index == 0 { 1 } else { 2 };
            blocks.push(ConvBlock::new(builder, &format!("encoder.{index}"), channels, count, stride)?);
            (sides, channels) = (sides.map(|side| side.div_ceil(stride)), count);
        }
        let flattened = sides[0].saturating_mul(sides[1]).saturating_mul(channels);
        Ok(Self { blocks, output: Linear::new(builder, "encoder.output", flattened, width)?, grid, flattened, width })
    }
}

impl Encoder for ConvEncoder {
    fn shape(&self) -> [usize; 3] {
        [self.grid, self.grid, self.width]
    }

    fn encode(&self, weights: &Weights, inputs: &Tensor) -> Result<Parts> {
        let [examples, ..] = inputs.dims::<4>("conv encoder")?;
        let maps = self.blocks.iter().try_fold(inputs.patches(self.grid)?, |x, block| block.forward(weights, &x))?;
        let flat = maps.reshape(&[examples * self.grid * self.grid, self.flattened])?;
        let features = self.output.forward(weights, &flat, Activation::Identity)?;
        Ok(Parts { features: features.reshape(&[1, examples, self.grid, self.grid, self.width])?, real: None })
    }
}
