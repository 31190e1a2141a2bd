//! Finding and reading the weights of encoders that others have trained.
//!
//! A new family of pretrained encoders gets a reader here, beside `timm.rs`. Its layers go in `nn/encoders/`, and the
//! featurizer that uses it in `recipes/features/`.

mod hub;
mod open;
mod timm;
mod weights;

pub use weights::Pretrained;
pub(crate) use weights::USUAL_PRETRAINED;
