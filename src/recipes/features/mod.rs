//! Featurizers, which turn examples into vectors without using their labels.
//!
//! `featurizer.rs` has the trait, `encoded.rs` has shared helpers, and each other file is one [`Featurizer`].
//! To add one, such as the features of a new
//! kind of pretrained encoder, write its file here and choose it in `plan/`. Its weights are read in
//! `model/pretrained/`, and its layers are in `nn/encoders/`.

mod columns;
mod dictionary;
mod encoded;
mod featurizer;
mod resnet;
mod topics;
mod untrained;

pub(super) use columns::Columns;
pub(super) use dictionary::Dictionary;
pub(super) use encoded::COMPONENT_EXAMPLES;
pub(super) use featurizer::{FeatureSet, Featurizer, Pool, get_or_try_init};
pub(super) use resnet::PretrainedFeatures;
pub(super) use topics::{TopicEncoder, Topics, term_encoder};
pub(super) use untrained::UntrainedNetwork;
