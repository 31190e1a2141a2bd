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
mod export;
mod framing;
mod gp_head;
pub(crate) mod int8;
mod layers;
mod mel;
mod network;
mod parameters;
mod preprocessing;
mod sound_jitter;
mod whole_texts;

#[doc(hidden)]
pub use adamw::{AdamW, Clipping, Rates};
#[doc(hidden)]
pub use arrays::{Array, Arrays};
pub(crate) use arrays::{member_of, prefixed, stack, unprefixed};
#[doc(hidden)]
pub use augment::{Augment, Augmentation};
pub use builder::{Builder, Init};
pub(crate) use decoder::{DECODER, Decoder};
pub(crate) use encoders::{
    BertSpec, DISTANCE_BIASES, DictionarySpec, FILTERS, Footprint, MID_GREY, NARROWING, PROJECTION, PretrainedSpec,
    RandomConvolutionsSpec, SECOND_BERT, SecondBert, TERM_WEIGHTS, TransformerSpec, VitSpec, WHISPER_RATE,
    WHISPER_TOKENS_A_SECOND, WORDS_PER_TABLE, WhisperSpec, WindowSpec,
};
#[doc(hidden)]
pub use encoders::{Encoder, EncoderSpec, Parts, ResidualSpec};
pub(crate) use export::{ExportedPrior, export_linear};
pub(crate) use framing::Framing;
#[doc(hidden)]
pub use gp_head::{GpHead, GpKernel};
pub(crate) use gp_head::{LOG_LENGTHS, LengthPrior};
#[doc(hidden)]
pub use layers::Gru;
pub use layers::Linear;
pub(crate) use layers::fan_in;
pub use network::Pooling;
#[doc(hidden)]
pub use network::{Network, NetworkSpec};
#[doc(hidden)]
pub use parameters::Parameters;
pub use parameters::{Param, Role, Weights};
pub(crate) use preprocessing::SENTENCE_LEN;
#[doc(hidden)]
pub use preprocessing::{Inputs, Preprocessing};
