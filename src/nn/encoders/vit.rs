//! The vision transformer (Dosovitskiy et al. 2021), including DINOv2. An image's features are those of its class
//! token.

use serde::{Deserialize, Serialize};

use super::timm_resnet::{require_grey_or_rgb, standardised};
use super::transformer::{Block, TokenNorm, TransformerSpec, fixed};
use super::{Encoder, Footprint, Inputs, Parts};
use crate::autograd::{Activation, Sliding};
use crate::data::{Entry, ImageSize, SparseRows};
use crate::nn::{Builder, Param, Weights};
use crate::settings::IMAGE_SIZE;
use crate::{Error, Result};

/// The most patches in an image. Attention takes time quadratic in their number.
const MOST_PATCHES: usize = 10_000;

/// The layers of a pretrained vision transformer, and the pixels that it expects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VitSpec {
    /// Its blocks.
    pub blocks: TransformerSpec,
    /// The side of the square that becomes one token, in pixels.
    pub patch: usize,
    /// The patches along a side for which it has learned positions.
    pub trained_grid: usize,
    /// The means of red, green and blue in its training images, from 0 to 1.
    pub mean: [f32; 3],
    /// Their standard deviations.
    pub std: [f32; 3],
}

pub(super) struct Vit {
    spec: VitSpec,
    patch_filters: [Param; 2],
    class_token: Param,
    positions: Param,
    /// Gives the position of each token of an image from the learned ones.
    position_resizing: SparseRows,
    blocks: Vec<Block>,
    norm: TokenNorm,
}

impl Vit {
    pub fn new(builder: &mut Builder, size: ImageSize, spec: &VitSpec) -> Result<Self> {
        require_grey_or_rgb(size.channels)?;
        let patch = spec.patch;
        let width = spec.blocks.width;
        let grid = [size.height, size.width].map(|side| side.checked_div(patch).unwrap_or(0));
        if !(1..=MOST_PATCHES).contains(&(grid[0] * grid[1])) || spec.trained_grid == 0 {
            let problem = format!("the encoder reads 1 to {MOST_PATCHES} patches of {patch} px");
            let given = format!("{} x {} px", size.width, size.height);
            return Err(Error::input(format!("{problem}, not {given}; give another {IMAGE_SIZE}")));
        }
        let learned_positions = spec.trained_grid.saturating_pow(2).saturating_add(1);
        Ok(Self {
            spec: spec.clone(),
            patch_filters: [
                fixed(builder, "patches.weight", &[width, patch, patch, 3])?,
                fixed(builder, "patches.bias", &[width])?,
            ],
            class_token: fixed(builder, "class_token", &[1, width])?,
            positions: fixed(builder, "positions", &[learned_positions, width])?,
            position_resizing: position_resizing(spec.trained_grid, grid),
            blocks: Block::all(builder, "", spec.blocks)?,
            norm: TokenNorm::new(builder, "norm", spec.blocks)?,
        })
    }
}

impl Encoder for Vit {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.spec.blocks.width]
    }

    fn footprint(&self) -> Footprint {
        let widest = self.position_resizing.len().saturating_mul(self.spec.blocks.elements_per_token());
        Footprint { widest, ..Footprint::default() }
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let pixels = standardised(inputs.values()?, self.spec.mean, self.spec.std)?;
        let images = pixels.shape()[0];
        let len = self.position_resizing.len();
        let width = self.spec.blocks.width;

        let filters = weights.single(self.patch_filters[0])?;
        let bias = weights.single(self.patch_filters[1])?;
        let side_by_side = Sliding { stride: self.spec.patch, padding: [0; 2] };
        let patches = pixels.conv2d(&filters, &bias, side_by_side, Activation::Identity)?;
        let class_tokens = weights.single(self.class_token)?.embedding(&vec![Some(0); images])?;
        let tokens =
            class_tokens.reshape(&[images, 1, width])?.concat(&patches.reshape(&[images, len - 1, width])?, 1)?;
        let positions = weights.single(self.positions)?.weighted_rows(&self.position_resizing)?;
        let first = tokens.add(&positions)?.reshape(&[images * len, width])?;

        let last = self.blocks.iter().try_fold(first, |x, block| block.pre_norm(weights, &x, &vec![len; images]))?;
        let class_tokens = last.reshape(&[images, len, width])?.narrow(1, 0..1)?.reshape(&[images, width])?;
        let features = self.norm.forward(weights, &class_tokens)?.reshape(&[1, images, 1, 1, width])?;
        Ok(Parts { features, real: None })
    }
}

/// The matrix that resizes a square grid of positions to `rows` x `columns`. The class token's position comes first,
/// and is unchanged.
fn position_resizing(trained: usize, [rows, columns]: [usize; 2]) -> SparseRows {
    let mut matrix = SparseRows::new(1 + trained * trained);
    matrix.push([Entry { column: 0, value: 1.0 }]);
    for patch in 0..rows * columns {
        let down = bicubic_taps(patch / columns, rows, trained);
        let across = bicubic_taps(patch % columns, columns, trained);
        matrix.push(down.into_iter().flat_map(|(y, y_weight)| {
            across.map(|(x, x_weight)| Entry {
                column: (1 + y * trained + x) as u32,
                value: (y_weight * x_weight) as f32,
            })
        }));
    }
    matrix
}

/// The four of `old_len` points that give point `index` of `new_len`, with their weights. This is PyTorch's bicubic
/// interpolation, which these encoders were trained and published with.
fn bicubic_taps(index: usize, new_len: usize, old_len: usize) -> [(usize, f64); 4] {
    const A: f64 = -0.75;
    let centre = (index as f64 + 0.5) * old_len as f64 / new_len as f64 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|offset| {
        let point = centre.floor() + offset;
        let weight = match (point - centre).abs() {
            near @ ..=1.0 => ((A + 2.0) * near - (A + 3.0)) * near * near + 1.0,
            far => A * (((far - 5.0) * far + 8.0) * far - 4.0),
        };
        ((point.max(0.0) as usize).min(old_len - 1), weight)
    })
}
