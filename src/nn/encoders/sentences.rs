//! The contrastive paper's sentence encoder: embeddings, convolutions of three widths, ReLU and max-pooling.

use super::{Encoder, Footprint, Inputs, Parts};
use crate::nn::preprocessing::{SENTENCE_LEN, WINDOW};
use crate::nn::{Builder, Init, Param, Role, Weights, fan_in};
use crate::{Error, Result};

const WIDTHS: [usize; 3] = [3, 4, 5];
/// Zeros follow each sentence, so that a window can start at any of its words, however short it is.
const STEPS: usize = SENTENCE_LEN + WIDTHS[2] - 1;
/// Small, so that the words which no label has reached yet add little noise.
const FIRST_EMBEDDINGS: Init = Init::Uniform(0.1);

pub(super) struct Sentences {
    embeddings: Param,
    convolutions: Vec<[Param; 2]>,
    embedding: usize,
    filters: usize,
}

impl Sentences {
    pub fn new(builder: &mut Builder, words: usize, embedding: usize, filters: usize) -> Result<Self> {
        let embeddings = builder.declare("encoder.embeddings", &[words, embedding], Role::Weight, FIRST_EMBEDDINGS)?;
        let convolution = |taps: usize| {
            let init = fan_in(taps.saturating_mul(embedding));
            Ok([
                builder.declare(&format!("encoder.{taps}.weight"), &[filters, taps, embedding], Role::Weight, init)?,
                builder.declare(&format!("encoder.{taps}.bias"), &[filters], Role::Offset, Init::Constant(0.0))?,
            ])
        };
        let convolutions = WIDTHS.into_iter().map(convolution).collect::<Result<_>>()?;
        Ok(Self { embeddings, convolutions, embedding, filters })
    }
}

impl Encoder for Sentences {
    fn shape(&self) -> [usize; 3] {
        [1, WINDOW, WIDTHS.len() * self.filters]
    }

    fn footprint(&self) -> Footprint {
        let embedded = WINDOW * STEPS * self.embedding;
        Footprint {
            widest: WINDOW * STEPS * self.embedding.max(self.filters),
            kept: embedded,
            multiply_adds: embedded.saturating_mul(self.filters).saturating_mul(WIDTHS.iter().sum()),
        }
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let Inputs::Sentences(sentences) = inputs else { return Err(Error::shape("sentences", "expected words")) };
        let ids: Vec<_> = sentences.iter().flat_map(|words| (0..STEPS).map(|t| words.get(t).copied())).collect();
        let lengths: Vec<_> = sentences.iter().map(|words| words.len() as u32).collect();
        let x = weights.single(self.embeddings)?.embedding(&ids)?.reshape(&[sentences.len(), STEPS, self.embedding])?;
        let peaks =
            |&[weight, bias]: &[Param; 2]| x.conv1d_max(&weights.single(weight)?, &weights.single(bias)?, &lengths);
        let features = self.convolutions[1..]
            .iter()
            .try_fold(peaks(&self.convolutions[0])?, |all, next| all.concat(&peaks(next)?, 1))?;
        Ok(Parts {
            features: features.reshape(&[&[1, sentences.len() / WINDOW], &self.shape()[..]].concat())?,
            real: Some(lengths.iter().map(|&len| len > 0).collect()),
        })
    }
}
