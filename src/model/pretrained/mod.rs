//! Finding and reading the weights of encoders that others have trained.
//!
//! `timm.rs`, `vit.rs`, `bert.rs` and `whisper.rs` each read one family. A new family gets a reader beside them and an arm in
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
mod whisper;

pub(crate) use open::{AUTO_IMAGE_PATCH, AUTO_IMAGE_SIDE};
pub use weights::Pretrained;
use weights::{Family, LARGEST_WEIGHTS};
pub(crate) use weights::{Medium, USUAL_PRETRAINED};
