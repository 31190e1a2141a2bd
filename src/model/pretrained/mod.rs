//! Image encoders that others have trained.

mod hub;
mod timm;

use std::path::Path;

use super::{Extractor, Frozen, Model};
use crate::data::{ImageSize, Resolution};
use crate::gpu::Gpu;
use crate::nn::{Arrays, EncoderSpec, MID_GREY, NARROWING, NetworkSpec, PROJECTION, Pooling};
use crate::nn::{Preprocessing, PretrainedSpec};
use crate::{Error, Result};

const WEIGHTS: &str = "model.safetensors";
const CONFIG: &str = "config.json";
/// What messages suggest.
pub(crate) const USUAL_PRETRAINED: &str = "timm/resnet18.a1_in1k";

/// One of timm's ResNets, with its batch norms folded in.
#[derive(Clone, Debug)]
pub struct Pretrained {
    layers: PretrainedSpec,
    arrays: Arrays,
    /// Of the images that it was trained on.
    side: usize,
}

impl Pretrained {
    /// Reads a safetensors file, or a folder that holds `model.safetensors`, with any `config.json` beside it. Where
    /// there is none, `name` is a model of the Hugging Face hub, which is downloaded into the hub's cache once.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        if name.exists() {
            let file = if name.is_dir() { name.join(WEIGHTS) } else { name.to_owned() };
            return timm::read(&file, timm::Config::read(&file.with_file_name(CONFIG))?);
        }
        let Some(repository) = name.to_str().filter(|name| hub::is_name(name)) else {
            let remedy = format!("give a safetensors file, or a model of the hub such as {USUAL_PRETRAINED}");
            return Err(Error::input(format!(
                "--pretrained {} is neither a file nor a name; {remedy}",
                name.display()
            )));
        };
        // The small file says whether the large one is worth its download.
        let config = timm::Config::read(&hub::fetch(repository, CONFIG)?)?;
        config.require_timm(repository)?;
        timm::read(&hub::fetch(repository, WEIGHTS)?, config)
    }

    /// The size of the images that it was trained on, reduced to a side of at most `largest_side`.
    pub fn image_size(&self, largest_side: usize) -> Resolution {
        let side = self.side.min(largest_side);
        Resolution { width: side, height: side }
    }

    /// Moves it to a device, for grey or RGB images of this size.
    pub fn extractor(&self, gpu: &Gpu, size: ImageSize) -> Result<Extractor> {
        self.frozen(size, 1, 1).on(gpu)
    }

    /// On a `grid` of patches, with features from this many last `stages`.
    pub(crate) fn frozen(&self, size: ImageSize, grid: usize, stages: usize) -> Frozen {
        Frozen { network: self.network(size, grid, stages), arrays: self.arrays.clone() }
    }

    fn network(&self, size: ImageSize, grid: usize, stages: usize) -> NetworkSpec {
        NetworkSpec {
            preprocessing: Preprocessing::Pixels { size, mean: MID_GREY, std: 1.0 },
            encoder: EncoderSpec::Pretrained { grid, stages, layers: self.layers.clone() },
            pooling: Pooling::Mean,
        }
    }

    /// The one that a model was built on, as that model left it.
    pub(crate) fn of(model: &Model) -> Option<Self> {
        model.networks().find_map(|(network, arrays)| {
            let EncoderSpec::Pretrained { layers, .. } = network.encoder.base() else { return None };
            let is_own = |name: &str| {
                name.starts_with("encoder.") && !name.starts_with(PROJECTION) && !name.starts_with(NARROWING)
            };
            let own = arrays.iter().filter(|(name, _)| is_own(name)).map(|(name, array)| (name.clone(), array.clone()));
            Some(Self { layers: layers.clone(), arrays: own.collect(), side: *network.preprocessing.shape().first()? })
        })
    }

    /// A hash of all that decides its features.
    pub(crate) fn fingerprint(&self) -> u32 {
        super::frozen::fingerprint(&self.layers, &self.arrays)
    }
}
