//! The original ResNet (He et al. 2015) as timm lays it out, with each batch norm folded into its convolution.

use serde::{Deserialize, Serialize};

use super::maps::{Conv, Maps, Window};
use super::patchwise::PatchEncoder;
use super::residual::{STEM_POOL, block_layers, he_init, mean_of_maps};
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Weights};
use crate::settings::PRETRAINED;
use crate::{Error, Result};

/// The mean that [`Preprocessing::Pixels`](crate::nn::Preprocessing::Pixels) must subtract for a pretrained encoder.
pub(crate) const MID_GREY: f32 = 0.5;

/// The layers of a pretrained ResNet, and the pixels that it expects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PretrainedSpec {
    /// The blocks of each stage.
    pub blocks: Vec<usize>,
    /// The filters of the stem and of the first stage.
    pub filters: usize,
    /// Whether a block is 1 x 1, 3 x 3 and 1 x 1 convolutions, rather than two of 3 x 3.
    pub bottleneck: bool,
    /// The means of red, green and blue in its training images, from 0 to 1.
    pub mean: [f32; 3],
    /// Their standard deviations.
    pub std: [f32; 3],
}

pub(super) struct Resnet {
    spec: PretrainedSpec,
    stem: Conv,
    /// Each block's branch, and its shortcut where it changes the map's shape.
    blocks: Vec<(Vec<Conv>, Option<Conv>)>,
    /// The blocks after which the mean of the map is taken as features.
    pooled: Vec<usize>,
    width: usize,
}

impl Resnet {
    pub fn new(builder: &mut Builder, maps: &mut Maps, spec: &PretrainedSpec, stages: usize) -> Result<Self> {
        require_grey_or_rgb(maps.channels)?;
        maps.step(3, 1);
        let stem = maps.conv(builder, "encoder.conv1", spec.filters, Window::centred(7, 2), he_init)?;
        maps.step(spec.filters, STEM_POOL.stride);
        let mut blocks = Vec::new();
        let mut filters = spec.filters;
        let mut stage_ends = Vec::new();
        for (stage, &count) in (1..).zip(&spec.blocks) {
            for index in 0..count {
                let name = format!("encoder.layer{stage}.{index}");
                let mut input = *maps;
                let stride = if stage > 1 && index == 0 { 2 } else { 1 };
                let layers = (1..).zip(block_layers(spec.bottleneck, filters, stride));
                let conv =
                    |(n, (filters, window))| maps.conv(builder, &format!("{name}.conv{n}"), filters, window, he_init);
                let branch = layers.map(conv).collect::<Result<_>>()?;
                let shortcut = (stride > 1 || input.channels != maps.channels).then(|| {
                    let window = Window::centred(1, stride);
                    input.conv(builder, &format!("{name}.downsample.0"), maps.channels, window, he_init)
                });
                blocks.push((branch, shortcut.transpose()?));
            }
            stage_ends.extend((count > 0).then(|| (blocks.len() - 1, maps.channels)));
            filters = filters.saturating_mul(2);
        }
        let first = stage_ends.len().checked_sub(stages).filter(|_| stages > 0);
        let first = first.ok_or_else(|| Error::input(format!("the encoder has no last {stages} stages")))?;
        let pooled = stage_ends[first..].iter().map(|&(block, _)| block).collect();
        let width = stage_ends[first..].iter().map(|&(_, channels)| channels).sum();
        Ok(Self { spec: spec.clone(), stem, blocks, pooled, width })
    }
}

impl PatchEncoder for Resnet {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        // This standardisation cannot be folded into the stem's weights, because the stem pads with zeros after it.
        let stem =
            self.stem.forward(weights, &standardised(patches, self.spec.mean, self.spec.std)?, Activation::Relu)?;
        let mut maps = stem.max_pool(STEM_POOL.size, STEM_POOL.sliding())?;
        let mut means = Vec::new();
        for (index, (branch, shortcut)) in self.blocks.iter().enumerate() {
            let change = (1..).zip(branch).try_fold(maps.clone(), |maps, (n, conv)| {
                conv.forward(weights, &maps, if n < branch.len() { Activation::Relu } else { Activation::Identity })
            })?;
            if let Some(shortcut) = shortcut {
                maps = shortcut.forward(weights, &maps, Activation::Identity)?;
            }
            maps = maps.add(&change)?.relu()?;
            means.extend(self.pooled.contains(&index).then(|| mean_of_maps(&maps)).transpose()?);
        }
        means[1..].iter().try_fold(means[0].clone(), |all, mean| all.concat(mean, 1))
    }
}

pub(super) fn require_grey_or_rgb(channels: usize) -> Result<()> {
    if matches!(channels, 1 | 3) {
        return Ok(());
    }
    Err(Error::input(format!(
        "a pretrained encoder reads grey or RGB images, not {channels} channels; leave out {PRETRAINED}"
    )))
}

/// Standardises red, green and blue, from which [`MID_GREY`] has been subtracted. A grey image is broadcast to all
/// three.
pub(super) fn standardised(pixels: &Tensor, mean: [f32; 3], std: [f32; 3]) -> Result<Tensor> {
    let [mean, std] = [mean.map(|mean| mean - MID_GREY), std].map(|values| Tensor::new(pixels.gpu(), &values, &[3]));
    pixels.sub(&mean?)?.div(&std?)
}
