//! From examples on the host to an encoder's input on the device.

use serde::{Deserialize, Serialize};

use super::Augmentation;
use crate::autograd::Tensor;
use crate::data::{Dataset, Examples, ImageSize, Images, Input, Scaling};
use crate::gpu::Gpu;
use crate::kernels::image::prepare;
use crate::{Error, Result};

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
}

impl Preprocessing {
    /// Fits on all examples, labeled or not.
    pub fn fit(data: &Dataset) -> Result<Self> {
        match (&data.schema.input, &data.examples) {
            (Input::Table(columns), Examples::Rows(rows)) if columns.len() == rows.columns => {
                Ok(Self::Table(Scaling::fit(columns, rows)))
            }
            (Input::Images(size), Examples::Images(images)) if *size == images.size => Ok(Self::pixels(images)),
            _ => Err(Error::input("the examples are not what their schema describes")),
        }
    }

    fn pixels(images: &Images) -> Self {
        let count = images.pixels.len().max(1) as f64;
        let moment = |power| images.pixels.iter().map(|&pixel| u64::from(pixel).pow(power)).sum::<u64>() as f64 / count;
        let mean = moment(1);
        let std = (moment(2) - mean * mean).max(1.0).sqrt();
        Self::Pixels { size: images.size, mean: (mean / 255.0) as f32, std: (std / 255.0) as f32 }
    }

    /// The shape of one example's input.
    pub(crate) fn shape(&self) -> Vec<usize> {
        match self {
            Self::Table(scaling) => vec![scaling.width()],
            Self::Pixels { size, .. } => vec![size.height, size.width, size.channels],
        }
    }

    /// The inputs of the `chosen` examples, which start at `first` in their batch. Rows are never augmented.
    pub(super) fn inputs(
        &self,
        gpu: &Gpu,
        examples: &Examples,
        chosen: &[usize],
        first: usize,
        augmentation: Augmentation,
    ) -> Result<Tensor> {
        let shape = [vec![chosen.len()], self.shape()].concat();
        match (self, examples) {
            (Self::Table(scaling), Examples::Rows(rows)) if rows.columns == scaling.columns() => {
                let mut values = Vec::new();
                chosen.iter().for_each(|&row| scaling.apply(rows.row(row), &mut values));
                Tensor::new(gpu, &values, &shape)
            }
            (Self::Pixels { size, mean, std }, Examples::Images(images)) if images.size == *size => {
                let bytes = chosen.iter().map(|&image| images.image(image)).collect::<Vec<_>>().concat();
                let views: Vec<_> = (first..first + chosen.len()).map(|i| augmentation.view(i, *size)).collect();
                let image = [size.height, size.width, size.channels];
                Tensor::from_buffer(prepare(gpu, bytes, image, &views, [*mean, *std])?, &shape)
            }
            _ => Err(Error::input("these examples are not of the kind and size that the model was trained on")),
        }
    }
}
