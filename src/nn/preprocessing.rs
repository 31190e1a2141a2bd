//! From examples on the host to an encoder's input.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Augmentation, Framing};
use crate::autograd::Tensor;
use crate::data::{Dataset, Examples, ImageSize, Images, Recordings, Scaling, SparseRows, Terms, Tokens, Vocabulary};
use crate::gpu::Gpu;
use crate::kernels::image::{Patches, Viewing, prepare};
use crate::parallel;
use crate::{Error, Key, Result};

/// How many sentences of a text a training step sees.
pub(super) const WINDOW: usize = 8;
/// Longer sentences are cut into pieces of this many words. Changing it would change what saved models predict.
pub(crate) const SENTENCE_LEN: usize = 24;
/// A window is drawn from at most this many bytes of a text, so that a step need not split all of a huge one.
const MAX_WINDOW_BYTES: usize = 1 << 14;

/// A batch, as an encoder reads it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Inputs {
    /// Rows, images or windows of recordings, along the first axis.
    Values(Tensor),
    /// Images that are already cut into the encoder's patches, each image's in turn.
    Patches(Tensor),
    /// The words of eight sentences of each text in turn. An empty sentence is padding.
    Sentences(Vec<Vec<u32>>),
    /// A row of terms for each text.
    Bags(SparseRows),
    /// For each text, the tokens of each of its windows.
    Windows(Vec<Vec<Vec<u32>>>),
    /// Whole recordings, which an encoder cuts into windows and moves to this device a few at a time.
    Recordings(Gpu, Recordings),
}

impl Inputs {
    /// The rows or images, or an error for texts.
    pub fn values(&self) -> Result<&Tensor> {
        if let Self::Values(values) = self { Ok(values) } else { Err(Error::shape("encoder", "it cannot read texts")) }
    }
}

/// How examples are standardised. It is fitted on the training examples, and saved with the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Preprocessing {
    /// For rows of a table.
    Table(Scaling),
    /// For images: `(pixel / 255 - mean) / std`.
    Pixels {
        /// The images' size.
        size: ImageSize,
        /// The mean of all pixels, from 0 to 1.
        mean: f32,
        /// Their standard deviation.
        std: f32,
    },
    /// For texts, as sentences of words.
    Words(Vocabulary),
    /// For texts, as bags of words and word pairs.
    Terms(Terms),
    /// For a frozen encoder's feature vectors, whose length is about 1. They are scaled so that each feature is about 1
    /// in size.
    Features {
        /// How many there are.
        width: usize,
    },
    /// For texts, as windows of a pretrained encoder's tokens.
    Tokens(Tokens),
    /// For series and sounds, as windows of a fixed number of steps.
    Windows(Framing),
    /// For sounds that a pretrained encoder prepares itself.
    Sounds,
}

impl Preprocessing {
    /// Fits on all rows or images, labeled or not.
    pub fn fit(data: &Dataset) -> Result<Self> {
        match (data.table(), data.examples.get::<Images>()) {
            (Some((columns, rows)), _) => Ok(Self::Table(Scaling::fit(columns, rows))),
            (_, Some(images)) if data.examples.field().input() == data.schema.input => Ok(Self::pixels(images)),
            _ => Err(Error::input("the examples are not what their schema describes")),
        }
    }

    fn pixels(images: &Images) -> Self {
        let count = images.pixels.len().max(1) as f64;
        // The squares of 65,536 bytes sum to less than 2^32, and the compiler vectorises a 32-bit sum.
        let sum_over = |term: fn(u32) -> u32| {
            let of_chunk = |chunk: &[u8]| u64::from(chunk.iter().map(|&pixel| term(pixel.into())).sum::<u32>());
            images.pixels.chunks(1 << 16).map(of_chunk).sum::<u64>() as f64
        };
        let mean = sum_over(|pixel| pixel) / count;
        let std = (sum_over(|pixel| pixel * pixel) / count - mean * mean).max(1.0).sqrt();
        Self::Pixels { size: images.size, mean: (mean / 255.0) as f32, std: (std / 255.0) as f32 }
    }

    /// The shape of one example's input; for texts, the size of the vocabulary, or of a window of tokens.
    pub(crate) fn shape(&self) -> Vec<usize> {
        match self {
            Self::Table(scaling) => vec![scaling.width()],
            Self::Pixels { size, .. } => vec![size.height, size.width, size.channels],
            Self::Words(vocabulary) => vec![vocabulary.words().len() + 1],
            Self::Terms(terms) => vec![terms.len()],
            Self::Features { width } => vec![*width],
            Self::Tokens(tokens) => vec![tokens.window()],
            Self::Windows(framing) => vec![framing.rows(), framing.channels()],
            Self::Sounds => vec![1],
        }
    }

    /// The inputs of the `chosen` examples. `first` is the index of the first of them in its batch, which decides their
    /// augmentation. Rows of a table are never augmented.
    pub(crate) fn inputs(
        &self,
        gpu: &Gpu,
        examples: &Examples,
        chosen: &[usize],
        first: usize,
        augmentation: Augmentation,
    ) -> Result<Inputs> {
        let shape = [vec![chosen.len()], self.shape()].concat();
        let rows = examples.cells();
        match (self, examples) {
            (Self::Table(scaling), _) if rows.columns == scaling.columns() => {
                Tensor::new(gpu, &scaling.inputs(rows, chosen), &shape).map(Inputs::Values)
            }
            (Self::Features { width }, _) if rows.columns == *width => {
                let values = chosen.iter().flat_map(|&row| rows.row(row)).map(|x| (x * (*width as f64).sqrt()) as f32);
                Tensor::new(gpu, &Vec::from_iter(values), &shape).map(Inputs::Values)
            }
            (Self::Pixels { .. }, _) => self.patches(gpu, examples, chosen, first, augmentation, 1).map(Inputs::Values),
            (Self::Words(vocabulary), Examples::Texts(texts)) => {
                let drawn = |(&text, index)| window(vocabulary, texts.text(text), augmentation.key_at(index));
                Ok(Inputs::Sentences(chosen.iter().zip(first..).flat_map(drawn).collect()))
            }
            (Self::Terms(terms), Examples::Texts(texts)) => {
                let mut bags = SparseRows::new(terms.len());
                let bag = |&text: &usize| terms.bag(texts.text(text));
                parallel::map(chosen, bag).into_iter().for_each(|bag| bags.push(bag));
                Ok(Inputs::Bags(bags))
            }
            (Self::Tokens(tokens), Examples::Texts(texts)) => {
                let windows = parallel::map(chosen, |&text| tokens.windows(texts.text(text)));
                windows.into_iter().collect::<Result<_>>().map(Inputs::Windows)
            }
            (Self::Windows(framing), Examples::Recordings(recordings)) => {
                framing.require_suited(recordings)?;
                let drawn = |(&recording, index)| framing.draw(recordings, recording, augmentation, index);
                framing
                    .frames(gpu, recordings, &Vec::from_iter(chosen.iter().zip(first..).map(drawn)))
                    .map(Inputs::Values)
            }
            (Self::Sounds, _) => self.whole_recordings(gpu, examples, chosen),
            _ => Err(other_examples()),
        }
    }

    /// The `chosen` recordings with all their windows, where [`Self::inputs`] draws one window of each.
    pub(super) fn whole_recordings(&self, gpu: &Gpu, examples: &Examples, chosen: &[usize]) -> Result<Inputs> {
        let Examples::Recordings(recordings) = examples.select(chosen) else { return Err(other_examples()) };
        if let Self::Windows(framing) = self {
            framing.require_suited(&recordings)?;
        }
        Ok(Inputs::Recordings(gpu.clone(), recordings))
    }

    /// Like [`Self::inputs`] for images, which it cuts into a `grid` of patches. Each patch has its own view.
    pub(super) fn patches(
        &self,
        gpu: &Gpu,
        examples: &Examples,
        chosen: &[usize],
        first: usize,
        augmentation: Augmentation,
        grid: usize,
    ) -> Result<Tensor> {
        let (&Self::Pixels { size, mean, std }, Some(images)) = (self, examples.get::<Images>()) else {
            return Err(other_examples());
        };
        if images.size != size {
            return Err(other_examples());
        }
        let bytes = chosen.iter().map(|&image| images.image(image)).collect::<Vec<_>>().concat();
        let views = Vec::from_iter((first..first + chosen.len()).flat_map(|i| augmentation.views(i, size, grid)));
        let shape = Patches { images: [chosen.len(), size.height, size.width, size.channels], grid }.shape();
        let image = [size.height, size.width, size.channels];
        let viewing = Viewing { image, view: [shape[1], shape[2]], views_per_image: grid * grid };
        Tensor::from_buffer(prepare(gpu, bytes, viewing, &views, [mean, std])?, &shape)
    }
}

fn other_examples() -> Error {
    Error::input("these examples are not of the kind and size that the model was trained on")
}

/// Consecutive sentences from a random place of a text, padded with empty ones.
fn window(vocabulary: &Vocabulary, text: &str, key: Key) -> Vec<Vec<u32>> {
    let mut rng = key.rng();
    let boundary = |at: usize| (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
    let start = boundary(rng.random_range(0..=text.len().saturating_sub(MAX_WINDOW_BYTES)));
    let mut sentences = vocabulary.sentences(&text[start..boundary(start + MAX_WINDOW_BYTES)], SENTENCE_LEN);
    sentences.drain(..rng.random_range(0..=sentences.len().saturating_sub(WINDOW)));
    sentences.resize(WINDOW, Vec::new());
    sentences
}
