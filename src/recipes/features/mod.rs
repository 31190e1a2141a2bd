//! Featurizers, which turn examples into vectors without using their labels.
//!
//! `featurizer.rs` has the trait, `encoded.rs` has shared helpers, and each other file is one [`Featurizer`].
//! To add one, write its file here and choose it in `plan/`.

mod columns;
mod contrastive;
mod dictionary;
mod embeddings;
mod encoded;
mod featurizer;
mod mixed;
mod names;
mod pretrained;
mod topics;
mod untrained;
mod views;

pub(super) use columns::{Columns, scaled_columns};
pub(super) use contrastive::ContrastiveFeatures;
pub(super) use dictionary::Dictionary;
pub(super) use embeddings::Embeddings;
pub(super) use encoded::COMPONENT_EXAMPLES;
pub(super) use featurizer::{ExamplePool, FeatureSet, Featurizer, get_or_try_init};
pub(super) use mixed::TopicsAndColumns;
pub(super) use names::{features_of_names, telling_texts};
pub(super) use pretrained::{PretrainedFeatures, affordable_for};
pub(super) use topics::{TopicEncoder, Topics, term_encoder};
pub(super) use untrained::UntrainedNetwork;
pub(super) use views::{RecordingFeatures, View};
