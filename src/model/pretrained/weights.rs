//! A pretrained encoder of images, in memory.

use crate::Result;
use crate::data::{ImageSize, Resolution};
use crate::gpu::Gpu;
use crate::model::frozen::fingerprint;
use crate::model::{Extractor, Frozen, Model};
use crate::nn::{Arrays, EncoderSpec, MID_GREY, NARROWING, NetworkSpec, PROJECTION, Pooling};
use crate::nn::{Preprocessing, PretrainedSpec};

/// The encoder that messages suggest.
pub(crate) const USUAL_PRETRAINED: &str = "timm/resnet18.a1_in1k";

/// One of timm's ResNets, with its batch norms folded in.
#[derive(Clone, Debug)]
pub struct Pretrained {
    pub(super) layers: PretrainedSpec,
    pub(super) arrays: Arrays,
    /// The side of the images that it was trained on.
    pub(super) side: usize,
}

impl Pretrained {
    /// How many of its last stages training takes features from.
    pub(crate) const STAGES: usize = 3;

    /// The size of the images that it was trained on, reduced to a side of at most `largest_side`.
    pub fn image_size(&self, largest_side: usize) -> Resolution {
        let side = self.side.min(largest_side);
        Resolution { width: side, height: side }
    }

    /// Moves it to a device, for grey or RGB images of this size.
    pub fn extractor(&self, gpu: &Gpu, size: ImageSize) -> Result<Extractor> {
        // It gives the features of the last stage alone. But it computes those that training does, at no further cost, so
        // that each finds the other's in the cache.
        let stages =
            self.layers.blocks.iter().rev().take(Self::STAGES).take_while(|&&blocks| blocks > 0).count().max(1);
        let extractor = self.frozen(size, 1, stages).extractor(gpu)?;
        // Each stage has twice the features of the one before.
        let first = extractor.width() / ((1 << stages) - 1);
        Ok(extractor.without_first((first << (stages - 1)) - first))
    }

    /// As an encoder of a `grid` of patches, whose features come from this many of its last `stages`.
    pub(crate) fn frozen(&self, size: ImageSize, grid: usize, stages: usize) -> Frozen {
        Frozen { network: self.network(size, grid, stages), arrays: self.arrays.clone() }
    }

    pub(super) fn network(&self, size: ImageSize, grid: usize, stages: usize) -> NetworkSpec {
        NetworkSpec {
            preprocessing: Preprocessing::Pixels { size, mean: MID_GREY, std: 1.0 },
            encoder: EncoderSpec::Pretrained { grid, stages, layers: self.layers.clone() },
            pooling: Pooling::Mean,
        }
    }

    /// The pretrained encoder inside a model, with any fine-tuning that the model gave it.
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
        fingerprint(&self.layers, &self.arrays)
    }
}
