//! Finding and reading the weights of encoders that others have trained.
//!
//! `timm.rs`, `vit.rs` and `bert.rs` each read one family. A new family gets a reader beside them and an arm in
//! `open.rs`, and its layers go in `nn/encoders/`.

mod bert;
mod files;
mod hub;
mod hub_settings;
mod language;
mod open;
mod suiting;
mod tensors;
mod timm;
mod transformer;
mod vit;
mod weights;

pub(crate) use open::{AUTO_IMAGE_PATCH, AUTO_IMAGE_SIDE};
pub use weights::Pretrained;
pub(crate) use weights::USUAL_PRETRAINED;
use weights::{Family, LARGEST_WEIGHTS};
