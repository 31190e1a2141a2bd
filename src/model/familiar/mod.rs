//! What a model knows of its training inputs, so that it can tell when a new input is unlike them.
//!
//! A model's own confidence does not show that: it gives a photo of a car some class of flower, and may be sure of it.
//! There is a file for each kind of example, and each sets its threshold on the training data.

mod batch;
mod caution;
mod features;
mod knowledge;
mod recordings;
mod rows;
mod texts;
mod threshold;

pub(super) use batch::{BatchSums, KnownSpread};
pub use caution::Caution;
pub(super) use features::KnownFeatures;
pub(super) use knowledge::{Familiar, different_examples};
pub(super) use recordings::KnownRecordings;
pub(super) use rows::{KnownColumn, KnownColumns, STAND_INS};
pub(super) use texts::KnownWords;
