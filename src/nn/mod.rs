//! Parameters, layers, encoders, heads and the optimiser.
//!
//! Layers hold no tensors, only [`Param`] handles into one [`Parameters`]; a forward pass gets the [`Weights`] to
//! use. Small models train side by side as *members*, along the leading axis of their parameters and activations.

mod adamw;
mod arrays;
mod augment;
mod builder;
mod decoder;
mod encoders;
mod gp_head;
mod layers;
mod network;
mod parameters;
mod preprocessing;
mod whole_texts;

pub use adamw::{AdamW, Rates, Tally};
pub use arrays::{Array, Arrays};
pub(crate) use arrays::{member_of, prefixed, stack, unprefixed};
pub use augment::{Augment, Augmentation};
pub use builder::{Builder, Init};
pub(crate) use decoder::{DECODER, Decoder};
pub use encoders::{BertSpec, TransformerSpec, VitSpec};
pub use encoders::{DictionarySpec, Encoder, EncoderSpec, Footprint, Parts, PretrainedSpec, ResidualSpec};
pub(crate) use encoders::{FILTERS, MID_GREY, NARROWING, PROJECTION, TERM_WEIGHTS, WORDS_PER_TABLE};
pub(crate) use gp_head::LOG_LENGTHS;
pub use gp_head::{GpHead, GpKernel, LengthPrior};
pub(crate) use layers::fan_in;
pub use layers::{Gru, Linear};
pub use network::{Network, NetworkSpec, Pooling};
pub use parameters::{Param, Parameters, Role, Weights};
pub(crate) use preprocessing::SENTENCE_LEN;
pub use preprocessing::{Inputs, Preprocessing};
