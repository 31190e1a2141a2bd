//! What the image encoders share: an image is cut into a grid of patches, and each is encoded alone.

use std::rc::Rc;

use super::maps::Maps;
use super::{Encoder, Footprint, Inputs, Parts};
use crate::autograd::Tensor;
use crate::data::ImageSize;
use crate::kernels::image::Patches;
use crate::nn::Weights;
use crate::settings::GRID;
use crate::{Error, Result};

const MAX_GRID: usize = 32;

/// The network that encodes patches `[count, height, width, channels]` into `width()` features each.
pub(super) trait PatchEncoder {
    fn width(&self) -> usize;
    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor>;
}

struct Patchwise<T> {
    patch_encoder: T,
    grid: usize,
    footprint: Footprint,
}

/// An encoder for images of the given size. `declare` declares the layers that each patch goes through.
pub(super) fn encoder<T: PatchEncoder + 'static>(
    ImageSize { height, width, channels }: ImageSize,
    grid: usize,
    declare: impl FnOnce(&mut Maps) -> Result<T>,
) -> Result<Rc<dyn Encoder>> {
    let largest = (height.min(width).saturating_sub(1)).clamp(1, MAX_GRID);
    if !(1..=largest).contains(&grid) {
        return Err(Error::input(format!(
            "images of {width} x {height} px need a {GRID} from 1 to {largest}, not {grid}"
        )));
    }
    let sides = [height, width].map(|side| Patches::along(side, grid).1);
    let mut maps = Maps { sides, channels, footprint: Footprint::default() };
    maps.step(channels, 1);
    let patch_encoder = declare(&mut maps)?;
    Ok(Rc::new(Patchwise { patch_encoder, grid, footprint: maps.footprint.times(grid * grid) }))
}

impl<T: PatchEncoder> Encoder for Patchwise<T> {
    fn shape(&self) -> [usize; 3] {
        [self.grid, self.grid, self.patch_encoder.width()]
    }

    fn footprint(&self) -> Footprint {
        self.footprint
    }

    fn grid(&self) -> usize {
        self.grid
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let patches = match inputs {
            Inputs::Patches(patches) => patches.clone(),
            images => images.values()?.patches(self.grid)?,
        };
        let examples = patches.shape()[0] / (self.grid * self.grid);
        let features = self.patch_encoder.forward(weights, &patches)?;
        Ok(Parts { features: features.reshape(&[&[1, examples], &self.shape()[..]].concat())?, real: None })
    }
}
