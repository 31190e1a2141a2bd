//! Encoders turn a batch of prepared inputs into one feature vector per part.

mod conv;
mod mlp;

use serde::{Deserialize, Serialize};

use super::{Builder, Weights};
use crate::autograd::Tensor;
use crate::{Error, Result};

/// The features of a batch.
#[derive(Clone, Debug)]
pub struct Parts {
    /// `[members, examples, sequences, length, width]`. A table's row is one part; each column of an image's grid
    /// of patches is a sequence.
    pub features: Tensor,
    /// Which of `[examples, sequences, length]` are real parts, if some are padding.
    pub real: Option<Vec<bool>>,
}

/// Anything that gives features to an objective.
pub trait Encoder {
    /// The sequences, their length and the features' width, for one example.
    fn shape(&self) -> [usize; 3];

    /// Encodes a batch, whose first axis is the examples.
    fn encode(&self, weights: &Weights, inputs: &Tensor) -> Result<Parts>;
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
}

impl EncoderSpec {
    pub(super) fn build(&self, builder: &mut Builder, input: &[usize]) -> Result<Box<dyn Encoder>> {
        match (self, input) {
            (Self::Mlp { widths }, &[inputs]) => Ok(Box::new(mlp::Mlp::new(builder, inputs, widths)?)),
            (Self::Conv { grid, filters, width }, &[height, across, channels]) => {
                Ok(Box::new(conv::ConvEncoder::new(builder, [height, across, channels], *grid, filters, *width)?))
            }
            _ => Err(Error::input(format!("the encoder {self:?} cannot read inputs of shape {input:?}"))),
        }
    }
}
