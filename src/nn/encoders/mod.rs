//! Encoders turn a batch of prepared inputs into one feature vector for each *part* of an example: a patch of an image,
//! a sentence of a text, a stretch of a recording, or a whole row of a table.

mod bag;
mod bert;
mod conv;
mod dictionary;
mod maps;
mod mlp;
mod narrowed;
mod patchwise;
mod projected;
mod quantiles;
mod random_convolutions;
mod residual;
mod sentences;
mod strided;
mod temporal;
mod timm_resnet;
mod transformer;
mod vit;
mod whisper;
mod window_encoder;
mod windowed;

pub(crate) use bag::TERM_WEIGHTS;
pub use bert::BertSpec;
pub(crate) use bert::{DISTANCE_BIASES, SECOND_BERT, SecondBert, WORDS_PER_TABLE};
pub use dictionary::DictionarySpec;
pub(crate) use dictionary::FILTERS;
pub(crate) use narrowed::NARROWING;
pub(crate) use projected::PROJECTION;
pub use random_convolutions::RandomConvolutionsSpec;
pub use residual::ResidualSpec;
pub(crate) use timm_resnet::MID_GREY;
pub use timm_resnet::PretrainedSpec;
pub use transformer::TransformerSpec;
pub use vit::VitSpec;
pub use whisper::WhisperSpec;
pub(crate) use whisper::{WHISPER_RATE, WHISPER_TOKENS_A_SECOND};
pub use windowed::WindowSpec;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Builder, Inputs, Preprocessing, Role, Weights};
use crate::autograd::Tensor;
use crate::{Error, Result};

/// The most input values that one example may have. A damaged model file may claim any number, and this limit keeps the
/// sizes computed from it from overflowing.
const MAX_INPUTS: usize = 1 << 28;

/// The features of a batch.
#[derive(Clone, Debug)]
pub struct Parts {
    /// `[members, examples, sequences, length, width]`. A table's row is one part; each column of an image's grid
    /// of patches is a sequence, and so are a text's sentences.
    pub features: Tensor,
    /// Which of `[examples, sequences, length]` are real parts, if some are padding.
    pub real: Option<Vec<bool>>,
}

impl Parts {
    /// Changes each part's features, which `change` sees as `[members, parts, width]`.
    pub(crate) fn map_rows(self, change: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Self> {
        let [members, examples, sequences, length, width] = self.features.dims("parts")?;
        let rows = change(&self.features.reshape(&[members, examples * sequences * length, width])?)?;
        Ok(Self { features: rows.reshape(&[members, examples, sequences, length, rows.shape()[2]])?, ..self })
    }
}

/// What one example costs: the memory of its activations, in elements, and the work of encoding it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// In the largest single tensor.
    pub widest: usize,
    /// In all the tensors that are saved for the backward pass.
    pub kept: usize,
    /// The multiply-adds of a forward pass, or 0 for an encoder that does not count them.
    pub multiply_adds: usize,
}

impl Footprint {
    /// The footprint of an example that has this many such `parts`.
    fn times(self, parts: usize) -> Self {
        let [widest, kept, multiply_adds] =
            [self.widest, self.kept, self.multiply_adds].map(|each| each.saturating_mul(parts));
        Self { widest, kept, multiply_adds }
    }
}

/// Anything that gives features to an objective.
pub trait Encoder {
    /// For one example: the number of sequences, the parts in each, and the features of each part.
    fn shape(&self) -> [usize; 3];

    /// How much memory an example takes. With the default, a batch is never cut into pieces.
    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    /// The patches that it cuts along each side of an image. Above 1, it also takes [`Inputs::Patches`].
    fn grid(&self) -> usize {
        1
    }

    /// Encodes a batch.
    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts>;
}

/// The built-in encoders, as a saved model describes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EncoderSpec {
    /// Fully connected layers with ReLU between them. With no layers, the features are the inputs.
    Mlp {
        /// Each layer's outputs.
        widths: Vec<usize>,
    },
    /// 3 x 3 convolutions with layer norm, all but the first of stride 2, then a linear layer, on each patch.
    Conv {
        /// Patches per side.
        grid: usize,
        /// Each convolution's filters.
        filters: Vec<usize>,
        /// The features of one patch.
        width: usize,
    },
    /// A pre-activation residual network on each patch.
    Residual {
        /// Patches per side.
        grid: usize,
        /// Its layers.
        #[serde(flatten)]
        layers: ResidualSpec,
    },
    /// A pretrained ResNet, on each patch.
    Pretrained {
        /// Patches per side.
        grid: usize,
        /// How many of the last stages give features. The means of their feature maps are put side by side.
        stages: usize,
        /// Its layers.
        #[serde(flatten)]
        layers: PretrainedSpec,
    },
    /// One layer of filters on the whole image, pooled.
    Dictionary(DictionarySpec),
    /// Embeddings, convolutions over 3, 4 and 5 words, ReLU and max-pooling, on each sentence.
    Sentences {
        /// The size of a word's embedding.
        embedding: usize,
        /// The filters of each width.
        filters: usize,
    },
    /// A weighted sum of vectors, one for each term of a text.
    Bag {
        /// Their size.
        width: usize,
    },
    /// Another encoder followed by a linear layer. Training changes neither.
    Projected {
        /// That encoder.
        base: Box<Self>,
        /// The layer's outputs.
        width: usize,
        /// Whether they are scaled to unit length.
        unit: bool,
    },
    /// Another encoder followed by a trainable linear layer. This lets encoders of images and texts have several
    /// members.
    Narrowed {
        /// That encoder.
        base: Box<Self>,
        /// The layer's outputs.
        width: usize,
    },
    /// A pretrained vision transformer, on the whole image. Training never changes it.
    Vit(VitSpec),
    /// A pretrained transformer of texts. Training never changes it.
    Bert(BertSpec),
    /// Convolutions of stride 2 and then a dense layer, each with layer norm and ReLU, on each patch.
    Strided {
        /// Patches per side.
        grid: usize,
        /// Each convolution's filters.
        filters: Vec<usize>,
        /// The features of one patch.
        width: usize,
    },
    /// An encoder of each window of a series or a sound.
    Windowed(WindowSpec),
    /// A pretrained transformer of sounds. Training never changes it.
    Whisper(WhisperSpec),
}

impl EncoderSpec {
    /// The encoder without its projecting or narrowing layer, if it has one.
    pub(crate) fn base(&self) -> &Self {
        match self {
            Self::Projected { base, .. } | Self::Narrowed { base, .. } => base,
            Self::Mlp { .. }
            | Self::Conv { .. }
            | Self::Strided { .. }
            | Self::Residual { .. }
            | Self::Pretrained { .. }
            | Self::Dictionary(_)
            | Self::Sentences { .. }
            | Self::Bag { .. }
            | Self::Vit(_)
            | Self::Bert(_)
            | Self::Windowed(_)
            | Self::Whisper(_) => self,
        }
    }

    pub(crate) fn is_transformer(&self) -> bool {
        matches!(self, Self::Vit(_) | Self::Bert(_) | Self::Whisper(_))
    }

    pub(crate) fn is_int8(&self) -> bool {
        matches!(
            self.base(),
            Self::Vit(VitSpec { blocks, .. }) | Self::Bert(BertSpec { blocks, .. }) | Self::Whisper(WhisperSpec { blocks, .. })
                if blocks.is_int8
        )
    }

    /// Whether the encoder is pretrained and reads whole examples. The features of such an encoder are cached.
    pub(crate) fn is_pretrained_on_whole_examples(&self) -> bool {
        self.is_transformer() || matches!(self, Self::Pretrained { grid: 1, .. })
    }

    pub(crate) fn is_fine_tuned(&self) -> bool {
        matches!(self.base(), Self::Pretrained { .. }) && !matches!(self, Self::Projected { .. })
    }

    pub(crate) fn build(&self, builder: &mut Builder, input: &Preprocessing) -> Result<Rc<dyn Encoder>> {
        use Preprocessing::{Features, Pixels, Sounds, Table, Terms, Tokens, Windows, Words};
        if input.shape().iter().fold(1, |len: usize, &size| len.saturating_mul(size.max(1))) > MAX_INPUTS {
            return Err(Error::input(format!("no encoder reads inputs of shape {:?}", input.shape())));
        }
        Ok(match (self, input, &input.shape()[..]) {
            (Self::Mlp { widths }, Table(_) | Features { .. }, &[inputs]) => {
                Rc::new(mlp::Mlp::new(builder, inputs, widths)?)
            }
            (Self::Conv { grid, filters, width }, Pixels { size, .. }, _) => {
                patchwise::encoder(*size, *grid, |maps| conv::Small::new(builder, maps, filters, *width))?
            }
            (Self::Strided { grid, filters, width }, Pixels { size, .. }, _) => {
                patchwise::encoder(*size, *grid, |maps| strided::Strided::new(builder, maps, filters, *width))?
            }
            (Self::Residual { grid, layers }, Pixels { size, .. }, _) => {
                patchwise::encoder(*size, *grid, |maps| residual::Residual::new(builder, maps, layers))?
            }
            (Self::Pretrained { grid, stages, layers }, Pixels { size, .. }, _) => {
                builder.as_role(Role::Pretrained, |builder| {
                    patchwise::encoder(*size, *grid, |maps| timm_resnet::Resnet::new(builder, maps, layers, *stages))
                })?
            }
            (Self::Dictionary(spec), Pixels { size, .. }, _) => {
                Rc::new(dictionary::Dictionary::new(builder, *size, *spec)?)
            }
            (Self::Sentences { embedding, filters }, Words(_), &[words]) => {
                Rc::new(sentences::Sentences::new(builder, words, *embedding, *filters)?)
            }
            (Self::Bag { width }, Terms(_), &[terms]) => Rc::new(bag::Bag::new(builder, terms, *width)?),
            (Self::Vit(spec), Pixels { size, .. }, _) => Rc::new(vit::Vit::new(builder, *size, spec)?),
            (Self::Bert(spec), Tokens(_), &[window]) => Rc::new(bert::Bert::new(builder, "", window, spec)?),
            (Self::Windowed(spec), Windows(framing), _) => spec.build(builder, framing)?,
            (Self::Whisper(spec), Sounds, _) => Rc::new(whisper::Whisper::new(builder, spec)?),
            (Self::Projected { base, width, unit }, ..) => Rc::new(builder.as_role(Role::Fixed, |builder| {
                let base = base.build(builder, input)?;
                projected::Projected::new(builder, base, *width, *unit)
            })?),
            (Self::Narrowed { base, width }, ..) => {
                let base = base.build(builder, input)?;
                Rc::new(narrowed::Narrowed::new(builder, base, *width)?)
            }
            (.., shape) => {
                return Err(Error::input(format!("the encoder {self:?} cannot read inputs of shape {shape:?}")));
            }
        })
    }
}
