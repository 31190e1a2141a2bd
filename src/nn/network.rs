//! Everything between an example and its feature vector: preprocessing, an encoder, and pooling over parts.

use serde::{Deserialize, Serialize};

use super::{Augmentation, Builder, Encoder, EncoderSpec, Parts, Preprocessing, Weights};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::Examples;
use crate::gpu::Gpu;

/// How the features of an example's parts become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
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
        if self == Self::Mean { width } else { (sequences * length).saturating_mul(width) }
    }

    /// Gives `[members, examples, width]`. Padding counts for nothing.
    pub fn apply(self, parts: &Parts) -> Result<Tensor> {
        let [members, examples, sequences, length, width] = parts.features.dims("pooling")?;
        let count = sequences * length;
        let mut features = parts.features.reshape(&[members, examples, count, width])?;
        if let Some(real) = &parts.real {
            // Real parts are scaled up so that the plain mean below is the mean over them alone.
            let scales = real.chunks(count.max(1)).flat_map(|real| {
                let share = real.iter().filter(|&&real| real).count() as f32 / count as f32;
                real.iter().map(move |&real| if real && self == Self::Mean { share.recip() } else { real.into() })
            });
            features =
                features.mul(&Tensor::new(features.gpu(), &scales.collect::<Vec<_>>(), &[examples, count, 1])?)?;
        }
        if self == Self::Mean && count > 1 {
            features.mean_axis(2)
        } else {
            features.reshape(&[members, examples, count * width])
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
    /// Declares the encoder's parameters.
    pub fn build(&self, gpu: &Gpu, builder: &mut Builder) -> Result<Network> {
        let encoder = self.encoder.build(builder, &self.preprocessing.shape())?;
        Ok(Network { gpu: gpu.clone(), preprocessing: self.preprocessing.clone(), encoder, pooling: self.pooling })
    }
}

/// What every objective and head works on top of.
pub struct Network {
    /// The device that its inputs go to.
    pub gpu: Gpu,
    /// How examples are standardised.
    pub preprocessing: Preprocessing,
    /// What encodes them.
    pub encoder: Box<dyn Encoder>,
    /// How parts are pooled.
    pub pooling: Pooling,
}

impl Network {
    /// The width of an example's feature vector.
    pub fn width(&self) -> usize {
        self.pooling.width(self.encoder.shape())
    }

    /// The features of each part of the `chosen` examples.
    pub fn parts(
        &self,
        weights: &Weights,
        examples: &Examples,
        chosen: &[usize],
        views: Augmentation,
    ) -> Result<Parts> {
        self.encoder.encode(weights, &self.preprocessing.inputs(&self.gpu, examples, chosen, views)?)
    }

    /// One vector for each of the `chosen` examples: `[members, examples, width]`.
    pub fn features(
        &self,
        weights: &Weights,
        examples: &Examples,
        chosen: &[usize],
        views: Augmentation,
    ) -> Result<Tensor> {
        self.pooling.apply(&self.parts(weights, examples, chosen, views)?)
    }
}
