//! Examples as the features of a model or of a pretrained encoder.

use std::path::Path;
use std::sync::Arc;

use super::{Demand, Runtime};
use crate::data::{
    Chunk, Examples, ImageSize, Input, Reader, ReaderOptions, Resolution, Schema, Source, Tokens, holds_images,
    holds_sounds, image_schema,
};
use crate::gpu::{Gpu, Precision};
use crate::model::{Medium, Model, Pretrained};
use crate::nn::WHISPER_RATE;
use crate::run::PretrainedChoice;
use crate::settings::{PRECISION, PRETRAINED};
use crate::train::Ranks;
use crate::{Error, Result, notices};

/// Gives a row of features for each example of a chunk. The row of an unreadable file is NaN.
type Embed<'a> = dyn Fn(&Chunk) -> Result<Vec<Vec<f32>>> + 'a;

pub(crate) enum Embedder {
    Model(Arc<Model>),
    OfImages(Pretrained, ImageSize),
    OfTexts(Pretrained),
    OfSounds(Pretrained),
}

const SOUNDS: Input = Input::Sounds { sample_rate: WHISPER_RATE };

impl Embedder {
    /// What the examples of `source` must be read as.
    pub fn schema(&self, source: &Source) -> Result<Schema> {
        match self {
            Self::Model(model) => Ok(model.schema().clone()),
            Self::OfImages(_, size) => image_schema(source, *size),
            Self::OfSounds(_) => Ok(Schema::new(SOUNDS, None)),
            Self::OfTexts(_) => Ok(Schema::new(Input::Text { column: None }, None)),
        }
    }
}

fn first_texts(source: &Source, options: &ReaderOptions) -> Result<Examples> {
    // Drop the reader's warnings here. They are given later, when all texts are read.
    let schema = &Schema::new(Input::Text { column: None }, None);
    let first = notices::collect(|| Reader::open(source, schema, options)?.next().transpose()).0?;
    Ok(first.map_or_else(|| schema.input.blanks(0), |chunk| chunk.examples))
}

impl Runtime {
    /// For the examples of `source`. By default, images have the encoder's own size, reduced to suit this device.
    pub(crate) fn pretrained_embedder(
        &self,
        choice: &PretrainedChoice,
        source: &Source,
        options: &ReaderOptions,
        size: Option<Resolution>,
        precision: Option<Precision>,
    ) -> Result<Embedder> {
        let medium = match holds_images(source)? {
            true => Medium::Images,
            false if holds_sounds(source)? => Medium::Sounds,
            false => Medium::Texts,
        };
        let pretrained = match choice.open_named(Path::new(""), &Ranks::default())? {
            Some(named) => named,
            None if choice.is_auto() && medium == Medium::Images => Pretrained::for_images()?,
            None if choice.is_auto() && medium == Medium::Sounds => Pretrained::for_sounds()?,
            None if choice.is_auto() => Pretrained::for_language_of(&first_texts(source, options)?)?,
            None => return Err(Error::input(format!("embed needs a model; give RUN before DATA, or {PRETRAINED}"))),
        };
        pretrained.require(medium)?;
        if precision == Some(Precision::Int8) && !pretrained.is_transformer() {
            return Err(Error::input(format!(
                "only a transformer runs in 8 bits, not a ResNet; leave out {PRECISION}"
            )));
        }
        let pretrained = choice.in_precision(pretrained, precision);
        let largest_side =
            self.ask(&Demand::of_encoder(&pretrained), |gpu| choice.largest_side(&Default::default(), gpu))?;
        Ok(match choice.image_size(Some(&pretrained), largest_side).filter(|_| medium == Medium::Images) {
            Some(usual) => Embedder::OfImages(pretrained, size.unwrap_or(usual).with_channels(3)),
            None if medium == Medium::Sounds => Embedder::OfSounds(pretrained),
            None => Embedder::OfTexts(pretrained),
        })
    }

    /// How the embedder's transformer reads texts, if it has one.
    pub(crate) fn tokens_of(&self, embedder: &Embedder) -> Result<Option<Tokens>> {
        match embedder {
            Embedder::Model(model) => Ok(model.tokens().cloned()),
            Embedder::OfImages(..) | Embedder::OfSounds(_) => Ok(None),
            Embedder::OfTexts(pretrained) => {
                self.ask(&Demand::of_encoder(pretrained), |gpu| pretrained.tokens(gpu.budget()))
            }
        }
    }

    /// Runs `work` on the device's thread, with the number of features and a function that computes them for a chunk.
    /// `examples` is the total number in all chunks.
    pub(crate) fn with_embedder<T: Send>(
        &self,
        embedder: &Embedder,
        examples: usize,
        work: impl FnOnce(usize, &Embed) -> Result<T> + Send,
    ) -> Result<T> {
        let work_with = |gpu: &Gpu, width: usize, features: &dyn Fn(&Examples) -> Result<Vec<Vec<f32>>>| {
            work(width, &|chunk| {
                let mut rows = gpu.in_smaller_pieces_if_need_be(|| features(&chunk.examples))?;
                rows.iter_mut().zip(&chunk.unreadable).filter(|it| *it.1).for_each(|(row, _)| row.fill(f32::NAN));
                Ok(rows)
            })
        };
        let (pretrained, input) = match embedder {
            Embedder::Model(model) => {
                return self.with_gpu_and_predictor(model, examples, |gpu, predictor| {
                    work_with(gpu, predictor.width(), &|examples| predictor.features(examples))
                });
            }
            Embedder::OfImages(pretrained, size) => (pretrained, Input::Images(*size)),
            Embedder::OfTexts(pretrained) => (pretrained, Input::Text { column: None }),
            Embedder::OfSounds(pretrained) => (pretrained, SOUNDS),
        };
        let open = |gpu: &Gpu| match embedder {
            Embedder::OfImages(_, size) => pretrained.extractor(gpu, *size),
            Embedder::OfSounds(_) => pretrained.for_any_rate()?.extractor(gpu),
            Embedder::Model(_) | Embedder::OfTexts(_) => pretrained.text_extractor(gpu),
        };
        let demand = &Demand::of_encoder(pretrained);
        if self.ask(demand, |gpu| !gpu.info().software)? {
            // Compile the encoder's shaders now, while the work can still fall back to the CPU.
            self.run(demand, |gpu| open(gpu)?.features(&input.blanks(1)))?;
        }
        self.with_device(demand, |gpu| {
            let extractor = open(gpu)?;
            work_with(gpu, extractor.width(), &|examples| extractor.features(examples))
        })
    }
}
