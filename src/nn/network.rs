//! Everything between an example and its feature vector: preprocessing, an encoder, and pooling over parts.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Augment, Augmentation, Builder, Encoder, EncoderSpec, Footprint, Inputs, Parts, Preprocessing, Weights};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::Examples;
use crate::gpu::Gpu;

/// The activations saved for the backward pass may fill this many of the largest buffers that the device's budget
/// allows, and at most 2 GiB.
const MAX_SAVED_BUFFERS: usize = 4;
const MAX_SAVED_ELEMENTS: usize = 1 << 29;

/// How the features of an example's parts become one vector.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    /// Their mean, as in the paper.
    Mean,
    /// All of them side by side, which keeps their positions.
    Grid,
}

impl Pooling {
    /// The width of the result, for an encoder of this [`Encoder::shape`].
    pub fn width(self, [sequences, length, width]: [usize; 3]) -> usize {
        match self {
            Self::Mean => width,
            Self::Grid => (sequences * length).saturating_mul(width),
        }
    }

    /// Pools the parts into `[members, examples, width]`, ignoring those that are padding.
    pub fn apply(self, parts: &Parts) -> Result<Tensor> {
        let [members, examples, sequences, length, width] = parts.features.dims("pooling")?;
        let count = sequences * length;
        let mut features = parts.features.reshape(&[members, examples, count, width])?;
        if let Some(real) = &parts.real {
            // Real parts are scaled up so that the plain mean below is the mean over them alone.
            let scales = real.chunks(count.max(1)).flat_map(|real| {
                let share = real.iter().filter(|&&real| real).count() as f32 / count as f32;
                let scale = match self {
                    Self::Mean => share.recip(),
                    Self::Grid => 1.0,
                };
                real.iter().map(move |&real| if real { scale } else { 0.0 })
            });
            features =
                features.mul(&Tensor::new(features.gpu(), &scales.collect::<Vec<_>>(), &[examples, count, 1])?)?;
        }
        match self {
            Self::Mean if count > 1 => features.mean_axis(2),
            Self::Mean | Self::Grid => features.reshape(&[members, examples, count * width]),
        }
    }
}

/// A network, as a saved model describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkSpec {
    /// How examples are standardised.
    pub preprocessing: Preprocessing,
    /// What encodes them.
    pub encoder: EncoderSpec,
    /// How parts are pooled.
    pub pooling: Pooling,
}

impl NetworkSpec {
    /// Dense layers of these widths on rows. With no widths, the rows pass through as they are preprocessed.
    pub(crate) fn mlp(preprocessing: Preprocessing, widths: &[usize]) -> Self {
        Self { preprocessing, encoder: EncoderSpec::Mlp { widths: widths.into() }, pooling: Pooling::Mean }
    }

    /// Declares the encoder's parameters.
    pub fn build(&self, gpu: &Gpu, builder: &mut Builder) -> Result<Network> {
        let encoder = self.encoder.build(builder, &self.preprocessing)?;
        Ok(Network { gpu: gpu.clone(), preprocessing: self.preprocessing.clone(), encoder, pooling: self.pooling })
    }
}

/// Preprocessing, an encoder and pooling: the source of the features that every objective and head reads.
pub struct Network {
    /// The device that its inputs go to.
    pub gpu: Gpu,
    /// How examples are standardised.
    pub preprocessing: Preprocessing,
    /// What encodes them.
    pub encoder: Rc<dyn Encoder>,
    /// How parts are pooled.
    pub pooling: Pooling,
}

impl Network {
    /// The width of an example's feature vector.
    pub fn width(&self) -> usize {
        self.pooling.width(self.encoder.shape())
    }

    /// The features of each part of the `chosen` examples. A batch that does not fit the device goes in pieces,
    /// each encoded again in the backward pass, which gives the same gradient for a third more work.
    pub fn parts(
        &self,
        weights: &Weights,
        examples: &Examples,
        chosen: &[usize],
        views: Augmentation,
    ) -> Result<Parts> {
        let inputs = |piece, first| match self.encoder.grid() {
            // Jitter varies each patch on its own, so the patches are cut as the pixels are prepared.
            grid @ 2.. if views.strength == Augment::Jitter => {
                self.preprocessing.patches(&self.gpu, examples, piece, first, views, grid).map(Inputs::Patches)
            }
            _ => self.preprocessing.inputs(&self.gpu, examples, piece, first, views),
        };
        let piece_len = self.piece_len();
        if chosen.len() <= piece_len {
            return self.encoder.encode(weights, &inputs(chosen, 0)?);
        }
        let encode = |piece, first| {
            let encoder = self.encoder.clone();
            let inputs = inputs(piece, first)?;
            let Parts { features, real } = encoder.encode(&weights.detach(), &inputs)?;
            let encode_again = move |weights| Ok(encoder.encode(&Weights(weights), &inputs)?.features);
            Ok(Parts { features: features.recomputed(&weights.0, encode_again)?, real })
        };
        let mut rest = (piece_len..).step_by(piece_len).zip(chosen[piece_len..].chunks(piece_len));
        rest.try_fold(encode(&chosen[..piece_len], 0)?, |all: Parts, (first, piece)| {
            let Parts { features, real } = encode(piece, first)?;
            let real = all.real.zip(real).map(|(before, own)| [before, own].concat());
            Ok(Parts { features: all.features.concat(&features, 1)?, real })
        })
    }

    /// How many examples can be encoded at once on this device; at least one.
    pub(super) fn piece_len(&self) -> usize {
        let Footprint { widest, kept, .. } = self.encoder.footprint();
        let room = self.gpu.budget().buffer_len;
        (room / widest.max(1)).min((MAX_SAVED_BUFFERS * room).min(MAX_SAVED_ELEMENTS) / kept.max(1)).max(1)
    }

    /// How many examples to predict at once, so that the activations stay small. The head on top of this network needs
    /// `head_width` elements for each example.
    pub(crate) fn chunk_len(&self, head_width: usize, members: usize) -> usize {
        let inputs: usize = self.preprocessing.shape().iter().product();
        let widest = self.encoder.footprint().widest.max(inputs).max(head_width).max(128);
        let budget = (1 << 22).min(self.gpu.budget().buffer_len / 2);
        1 << (budget / (widest * members)).clamp(1, 1024).ilog2()
    }

    /// The length that the chunks of `count` examples are padded to, where a full chunk has `chunk_len`.
    pub(crate) fn padded_len(&self, chunk_len: usize, count: usize) -> usize {
        if self.gpu.serves_requests() { chunk_len.min(count.next_power_of_two()) } else { chunk_len }
    }

    /// The [`features`](Self::features) of the `chosen` examples, padded with filler examples to `len` rows, so that
    /// every chunk of a prediction has the same shape.
    pub(crate) fn padded_features(
        &self,
        weights: &Weights,
        examples: &Examples,
        chosen: &[usize],
        len: usize,
    ) -> Result<Tensor> {
        let Some(padded) = self.padded_texts(examples, chosen, len) else {
            // A pretrained encoder of sounds takes them one by one.
            let len = if self.preprocessing == Preprocessing::Sounds { chosen.len() } else { len };
            let padded = Vec::from_iter(chosen.iter().copied().cycle().take(len));
            return self.features(weights, examples, &padded, Augmentation::NONE);
        };
        self.features(weights, &padded, &Vec::from_iter(0..padded.len()), Augmentation::NONE)
    }

    /// One vector for each of the `chosen` examples: `[members, examples, width]`. A text's vector is the mean over all
    /// its sentences, and a recording's over all its windows, through which no gradient flows.
    pub fn features(
        &self,
        weights: &Weights,
        examples: &Examples,
        chosen: &[usize],
        views: Augmentation,
    ) -> Result<Tensor> {
        if let Preprocessing::Words(vocabulary) = &self.preprocessing {
            return self.whole_texts(weights, vocabulary, examples, chosen);
        }
        if let Preprocessing::Windows(_) = self.preprocessing {
            let recordings = self.preprocessing.whole_recordings(&self.gpu, examples, chosen)?;
            return self.pooling.apply(&self.encoder.encode(weights, &recordings)?);
        }
        self.pooling.apply(&self.parts(weights, examples, chosen, views)?)
    }
}
