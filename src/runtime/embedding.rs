//! Examples as the features of a model or of a pretrained encoder.

use std::path::Path;
use std::sync::Arc;

use super::Runtime;
use crate::data::{Chunk, ImageSize, Resolution, Schema, Source, image_schema};
use crate::model::{Model, Pretrained};
use crate::run::PretrainedChoice;
use crate::{Error, Result};

/// Gives a row of features for each example of a chunk. The row of an unreadable file is NaN.
type Embed<'a> = dyn Fn(&Chunk) -> Result<Vec<Vec<f32>>> + 'a;

pub(crate) enum Embedder {
    Model(Arc<Model>),
    Pretrained(Pretrained, ImageSize),
}

impl Embedder {
    /// What the examples of `source` must be read as.
    pub fn schema(&self, source: &Source) -> Result<Schema> {
        match self {
            Self::Model(model) => Ok(model.schema().clone()),
            Self::Pretrained(_, size) => image_schema(source, *size),
        }
    }
}

impl Runtime {
    /// By default, images have the encoder's own size, reduced to suit this device.
    pub(crate) fn pretrained_embedder(&self, choice: &PretrainedChoice, size: Option<Resolution>) -> Result<Embedder> {
        let missing = || Error::input("embed needs a model; give RUN before DATA, or --pretrained");
        let pretrained = choice.open(Path::new(""), &Default::default())?.ok_or_else(missing)?;
        let usual = pretrained.image_size(self.with_gpu(|gpu| Ok(choice.largest_side(&Default::default(), gpu)))?);
        Ok(Embedder::Pretrained(pretrained, size.unwrap_or(usual).with_channels(3)))
    }

    /// Runs `work` on the device's thread, with the number of features and a function that computes them.
    pub(crate) fn with_embedder<T: Send>(
        &self,
        embedder: &Embedder,
        work: impl FnOnce(usize, &Embed) -> Result<T> + Send,
    ) -> Result<T> {
        let blanked = |chunk: &Chunk, mut rows: Vec<Vec<f32>>| {
            rows.iter_mut().zip(&chunk.unreadable).filter(|it| *it.1).for_each(|(row, _)| row.fill(f32::NAN));
            Ok(rows)
        };
        match embedder {
            Embedder::Model(model) => self.with_gpu_and_predictor(model, |gpu, predictor| {
                work(predictor.width(), &|chunk| {
                    blanked(chunk, gpu.in_smaller_pieces_if_need_be(|| predictor.features(&chunk.examples))?)
                })
            }),
            Embedder::Pretrained(pretrained, size) => self.with_gpu(|gpu| {
                let extractor = pretrained.extractor(gpu, *size)?;
                work(extractor.width(), &|chunk| {
                    blanked(chunk, gpu.in_smaller_pieces_if_need_be(|| extractor.features(&chunk.examples))?)
                })
            }),
        }
    }
}
