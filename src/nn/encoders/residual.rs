//! Pre-activation residual networks (ResNet v2, He et al. 2016), with layer norm or with no norm at all.

use serde::{Deserialize, Serialize};

use super::maps::{Conv, Maps, Norm, Window};
use super::patchwise::PatchEncoder;
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Init, Weights};

pub(super) const STEM_POOL: Window = Window::centred(3, 2);
/// How many times wider a bottleneck block's ends are than its middle.
const EXPANSION: usize = 4;

/// The layers of a residual network. Its features are the mean of its last map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResidualSpec {
    /// The blocks of each stage. Every stage after the first halves the sides and doubles the filters.
    pub blocks: Vec<usize>,
    /// The filters of the stem and of the first stage.
    pub filters: usize,
    /// Whether a block is 1 x 1, 3 x 3 and 1 x 1 convolutions, rather than two of 3 x 3.
    pub bottleneck: bool,
    /// Whether the stem quarters the sides, by a 7 x 7 convolution and pooling, rather than being one of 3 x 3.
    pub large_stem: bool,
    /// Whether layer norm comes before each ReLU.
    pub norm: bool,
}

pub(super) struct Residual {
    stem: Conv,
    large_stem: bool,
    blocks: Vec<Block>,
    last_norm: Option<Norm>,
    width: usize,
}

struct Block {
    /// Each convolution of the branch, after the norm that comes before it.
    branch: Vec<(Option<Norm>, Conv)>,
    /// A 1 x 1 convolution on the shortcut, in a block that changes the map's shape.
    shortcut: Option<Conv>,
}

/// He initialisation, which keeps the size of activations through a ReLU.
pub(super) fn he_init(inputs: usize) -> [Init; 2] {
    [Init::Uniform((6.0 / inputs as f32).sqrt()), Init::Constant(0.0)]
}

/// For the last convolution of a branch, so that a deep network starts out as a shallow one. A deep network without
/// norms would not train otherwise.
fn near_zero_init(inputs: usize) -> [Init; 2] {
    [Init::Uniform(0.01 * (6.0 / inputs as f32).sqrt()), Init::Constant(0.0)]
}

/// The filters and the window of each convolution in a block's branch.
pub(super) fn block_layers(bottleneck: bool, filters: usize, stride: usize) -> Vec<(usize, Window)> {
    let window = Window::centred;
    match bottleneck {
        true => vec![
            (filters, window(1, 1)),
            (filters, window(3, stride)),
            (filters.saturating_mul(EXPANSION), window(1, 1)),
        ],
        false => vec![(filters, window(3, stride)), (filters, window(3, 1))],
    }
}

pub(super) fn mean_of_maps(maps: &Tensor) -> Result<Tensor> {
    let [count, height, width, channels] = maps.dims("residual encoder")?;
    maps.reshape(&[count, height * width, channels])?.mean_axis(1)
}

fn activate(norm: &Option<Norm>, weights: &Weights, maps: &Tensor) -> Result<Tensor> {
    norm.as_ref().map_or_else(|| maps.relu(), |norm| norm.forward(weights, maps))
}

impl ResidualSpec {
    fn norm(&self, builder: &mut Builder, maps: &mut Maps, name: &str) -> Result<Option<Norm>> {
        self.norm.then(|| maps.norm(builder, name)).transpose()
    }

    fn block(
        &self,
        builder: &mut Builder,
        maps: &mut Maps,
        name: &str,
        filters: usize,
        stride: usize,
    ) -> Result<Block> {
        let layers = block_layers(self.bottleneck, filters, stride);
        let mut input = *maps;
        let mut branch = Vec::new();
        for (index, &(filters, window)) in layers.iter().enumerate() {
            let name = format!("{name}.{index}");
            let inits = if index + 1 < layers.len() { he_init } else { near_zero_init };
            branch.push((self.norm(builder, maps, &name)?, maps.conv(builder, &name, filters, window, inits)?));
        }
        let shortcut = (stride > 1 || input.channels != maps.channels).then(|| {
            input.conv(builder, &format!("{name}.shortcut"), maps.channels, Window::centred(1, stride), he_init)
        });
        Ok(Block { branch, shortcut: shortcut.transpose()? })
    }
}

impl Residual {
    pub fn new(builder: &mut Builder, maps: &mut Maps, spec: &ResidualSpec) -> Result<Self> {
        let window = if spec.large_stem { Window::centred(7, 2) } else { Window::centred(3, 1) };
        let stem = maps.conv(builder, "encoder.stem", spec.filters, window, he_init)?;
        if spec.large_stem {
            maps.step(spec.filters, STEM_POOL.stride);
        }
        let mut blocks = Vec::new();
        let mut filters = spec.filters;
        for (stage, &count) in spec.blocks.iter().enumerate() {
            for index in 0..count {
                let stride = if stage > 0 && index == 0 { 2 } else { 1 };
                blocks.push(spec.block(builder, maps, &format!("encoder.{stage}.{index}"), filters, stride)?);
            }
            filters = filters.saturating_mul(2);
        }
        let last_norm = spec.norm(builder, maps, "encoder.last")?;
        Ok(Self { stem, large_stem: spec.large_stem, blocks, last_norm, width: maps.channels })
    }
}

impl Block {
    fn forward(&self, weights: &Weights, input: &Tensor) -> Result<Tensor> {
        let activated = activate(&self.branch[0].0, weights, input)?;
        let mut maps = activated.clone();
        for (index, (_, conv)) in self.branch.iter().enumerate() {
            maps = match self.branch.get(index + 1) {
                Some((Some(norm), _)) => norm.forward(weights, &conv.forward(weights, &maps, Activation::Identity)?)?,
                Some((None, _)) => conv.forward(weights, &maps, Activation::Relu)?,
                None => conv.forward(weights, &maps, Activation::Identity)?,
            };
        }
        match &self.shortcut {
            Some(shortcut) => maps.add(&shortcut.forward(weights, &activated, Activation::Identity)?),
            None => maps.add(input),
        }
    }
}

impl PatchEncoder for Residual {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, weights: &Weights, patches: &Tensor) -> Result<Tensor> {
        let mut maps = self.stem.forward(weights, patches, Activation::Identity)?;
        if self.large_stem {
            maps = maps.max_pool(STEM_POOL.size, STEM_POOL.sliding())?;
        }
        let maps = self.blocks.iter().try_fold(maps, |maps, block| block.forward(weights, &maps))?;
        mean_of_maps(&activate(&self.last_norm, weights, &maps)?)
    }
}
