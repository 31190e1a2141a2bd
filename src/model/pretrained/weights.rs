//! A pretrained encoder, in memory.

use crate::data::{ImageSize, Resolution, Tokens};
use crate::gpu::{Budget, Gpu};
use crate::model::frozen::fingerprint;
use crate::model::{Extractor, Frozen, Model};
use crate::nn::{
    Arrays, BertSpec, EncoderSpec, MID_GREY, NARROWING, NetworkSpec, PROJECTION, Pooling, Preprocessing,
    PretrainedSpec, SECOND_BERT, SecondBert, VitSpec, WhisperSpec,
};
use crate::settings::PRETRAINED_AUTO;
use crate::{Error, Result};

/// The encoder that messages suggest where a transformer will not do.
pub(crate) const USUAL_PRETRAINED: &str = "timm/resnet18.a1_in1k";
/// The most bytes in a file of weights.
pub(super) const LARGEST_WEIGHTS: u64 = 4 << 30;
/// On a slow device, an encoder with `fits_budget` reads at most `MODEST_WINDOWS` windows of a text, each of
/// `MODEST_WINDOW` tokens.
const MODEST_WINDOWS: usize = 3;
const MODEST_WINDOW: usize = 128;

/// An encoder that others have trained: one of timm's ResNets, a vision transformer, a BERT for texts, or Whisper for
/// sounds.
#[derive(Clone, Debug)]
pub struct Pretrained {
    pub(super) family: Family,
    pub(super) arrays: Arrays,
}

/// `side` is that of the images that an encoder is meant for.
#[derive(Clone, Debug)]
pub(super) enum Family {
    /// With its batch norms folded in.
    Resnet {
        layers: PretrainedSpec,
        side: usize,
    },
    Vit {
        layers: VitSpec,
        side: usize,
    },
    Bert {
        layers: BertSpec,
        tokens: Tokens,
        fits_budget: bool,
    },
    Whisper(WhisperSpec),
}

/// What an encoder reads.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Medium {
    Images,
    Texts,
    Sounds,
}

impl Pretrained {
    /// How many of a ResNet's last stages training takes features from.
    pub(crate) const STAGES: usize = 3;

    pub(crate) fn medium(&self) -> Medium {
        match self.family {
            Family::Resnet { .. } | Family::Vit { .. } => Medium::Images,
            Family::Bert { .. } => Medium::Texts,
            Family::Whisper(_) => Medium::Sounds,
        }
    }

    /// This encoder of texts with a `second` one, whose features follow its own, times a `weight`. Both must have the same
    /// tokens, and the second no prefix.
    pub(super) fn beside(mut self, second: Self, weight: f32) -> Result<Self> {
        let (Family::Bert { layers, tokens, .. }, Family::Bert { layers: other, .. }) =
            (&mut self.family, second.family)
        else {
            return Err(Error::input("only encoders of texts can be put side by side"));
        };
        layers.second = Some(SecondBert { layers: other, skipped: tokens.prefix_positions(), weight }.into());
        let renamed = |(name, array): (String, _)| (name.replacen('.', &format!(".{SECOND_BERT}"), 1), array);
        self.arrays.extend(second.arrays.into_iter().map(renamed));
        Ok(self)
    }

    /// A transformer with its weights rounded to 8 bits, which is faster and a quarter of the size. A model that is trained
    /// on it keeps these weights. A ResNet stays as it is.
    pub fn in_8_bits(mut self) -> Self {
        if !self.is_int8() {
            match &mut self.family {
                Family::Resnet { .. } => {}
                Family::Vit { layers: VitSpec { blocks, .. }, .. } | Family::Whisper(WhisperSpec { blocks, .. }) => {
                    blocks.quantise(&mut self.arrays, "")
                }
                Family::Bert { layers, .. } => layers.quantise(&mut self.arrays, ""),
            }
        }
        self
    }

    pub(crate) fn is_int8(&self) -> bool {
        match &self.family {
            Family::Resnet { .. } => false,
            Family::Vit { layers, .. } => layers.blocks.is_int8,
            Family::Bert { layers, .. } => layers.blocks.is_int8,
            Family::Whisper(layers) => layers.blocks.is_int8,
        }
    }

    /// Whether it encodes texts.
    pub fn reads_texts(&self) -> bool {
        matches!(self.family, Family::Bert { .. })
    }

    /// Whether it is a transformer, which cannot be fine-tuned.
    pub(crate) fn is_transformer(&self) -> bool {
        !matches!(self.family, Family::Resnet { .. })
    }

    /// The size of the images that it was trained on, reduced to a side of at most `largest_side`, and to whole
    /// patches. Any other encoder gives `largest_side` itself.
    pub fn image_size(&self, largest_side: usize) -> Resolution {
        let side = match &self.family {
            Family::Resnet { side, .. } => largest_side.min(*side),
            Family::Vit { layers, side } => (largest_side.min(*side) / layers.patch).max(1) * layers.patch,
            Family::Bert { .. } | Family::Whisper(_) => largest_side,
        };
        Resolution { width: side, height: side }
    }

    /// How many tokens a vision transformer makes of an image.
    pub(crate) fn patches(&self, size: ImageSize) -> Option<usize> {
        let Family::Vit { layers, .. } = &self.family else { return None };
        Some((size.height / layers.patch) * (size.width / layers.patch))
    }

    /// Moves an encoder of images to a device, for grey or RGB images of this size.
    pub fn extractor(&self, gpu: &Gpu, size: ImageSize) -> Result<Extractor> {
        let Family::Resnet { layers, .. } = &self.family else { return self.for_size(size, 1, 1)?.extractor(gpu) };
        // The result has the last stage's features only. The earlier stages that training uses come at no further cost,
        // and computing them too lets training and embedding share a cache.
        let stages = layers.blocks.iter().rev().take(Self::STAGES).take_while(|&&blocks| blocks > 0).count().max(1);
        let extractor = self.for_size(size, 1, stages)?.extractor(gpu)?;
        // Each stage has twice the features of the one before.
        let first = extractor.width() / ((1 << stages) - 1);
        Ok(extractor.without_first((first << (stages - 1)) - first))
    }

    /// Moves an encoder of texts to a device.
    pub fn text_extractor(&self, gpu: &Gpu) -> Result<Extractor> {
        self.for_budget(gpu.budget())?.extractor(gpu)
    }

    /// Moves an encoder of sounds to a device.
    pub fn sound_extractor(&self, gpu: &Gpu) -> Result<Extractor> {
        self.for_any_rate()?.extractor(gpu)
    }

    pub(crate) fn require(&self, medium: Medium) -> Result<()> {
        if self.medium() == medium { Ok(()) } else { Err(self.unsuited(medium)) }
    }

    fn unsuited(&self, other: Medium) -> Error {
        Error::input(format!(
            "this pretrained encoder is for {}, not for {other}; use {PRETRAINED_AUTO}",
            self.medium()
        ))
    }

    /// As an encoder of sounds.
    pub(crate) fn for_any_rate(&self) -> Result<Frozen> {
        let Family::Whisper(layers) = &self.family else { return Err(self.unsuited(Medium::Sounds)) };
        Ok(self.with(Preprocessing::Sounds, EncoderSpec::Whisper(layers.clone())))
    }

    /// As an encoder of images. A ResNet reads a `grid` of patches, and `stages` says how many of its last stages give
    /// features.
    pub(crate) fn for_size(&self, size: ImageSize, grid: usize, stages: usize) -> Result<Frozen> {
        let encoder = match &self.family {
            Family::Resnet { layers, .. } => EncoderSpec::Pretrained { grid, stages, layers: layers.clone() },
            Family::Vit { layers, .. } => EncoderSpec::Vit(layers.clone()),
            Family::Bert { .. } | Family::Whisper(_) => return Err(self.unsuited(Medium::Images)),
        };
        Ok(self.with(Preprocessing::Pixels { size, mean: MID_GREY, std: 1.0 }, encoder))
    }

    /// As an encoder of texts.
    pub(super) fn for_budget(&self, budget: Budget) -> Result<Frozen> {
        let (Family::Bert { layers, .. }, Some(tokens)) = (&self.family, self.tokens(budget)) else {
            return Err(self.unsuited(Medium::Texts));
        };
        Ok(self.with(Preprocessing::Tokens(tokens), EncoderSpec::Bert(layers.clone())))
    }

    /// How an encoder of texts reads them on a device with this budget.
    pub(crate) fn tokens(&self, budget: Budget) -> Option<Tokens> {
        let Family::Bert { tokens, fits_budget, .. } = &self.family else { return None };
        let is_limited = *fits_budget && !budget.is_ample;
        Some(if is_limited { tokens.within(MODEST_WINDOWS, MODEST_WINDOW) } else { tokens.clone() })
    }

    fn with(&self, preprocessing: Preprocessing, encoder: EncoderSpec) -> Frozen {
        Frozen { network: NetworkSpec { preprocessing, encoder, pooling: Pooling::Mean }, arrays: self.arrays.clone() }
    }

    /// The pretrained encoder inside a model, with any fine-tuning that the model gave it.
    pub(crate) fn of(model: &Model) -> Option<Self> {
        model.networks().find_map(|(network, arrays)| {
            let side = *network.preprocessing.shape().first()?;
            let family = match (network.encoder.base(), &network.preprocessing) {
                (EncoderSpec::Pretrained { layers, .. }, _) => Family::Resnet { layers: layers.clone(), side },
                (EncoderSpec::Vit(layers), _) => Family::Vit { layers: layers.clone(), side },
                (EncoderSpec::Bert(layers), Preprocessing::Tokens(tokens)) => {
                    Family::Bert { layers: layers.clone(), tokens: tokens.clone(), fits_budget: false }
                }
                (EncoderSpec::Whisper(layers), _) => Family::Whisper(layers.clone()),
                _ => return None,
            };
            let is_own = |name: &str| {
                name.starts_with("encoder.") && !name.starts_with(PROJECTION) && !name.starts_with(NARROWING)
            };
            let own = arrays.iter().filter(|(name, _)| is_own(name)).map(|(name, array)| (name.clone(), array.clone()));
            Some(Self { family, arrays: own.collect() })
        })
    }

    /// A hash of all that decides its features.
    pub(crate) fn fingerprint(&self) -> u32 {
        match &self.family {
            Family::Resnet { layers, .. } => fingerprint(layers, &self.arrays),
            Family::Vit { layers, .. } => fingerprint(layers, &self.arrays),
            Family::Whisper(layers) => fingerprint(layers, &self.arrays),
            Family::Bert { layers, tokens, fits_budget } => fingerprint(&(layers, tokens, fits_budget), &self.arrays),
        }
    }
}
