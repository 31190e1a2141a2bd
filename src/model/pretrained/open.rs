//! From the name that a user gives to a pretrained encoder.

use std::path::Path;

use serde_json::Value;

use super::files::Files;
use super::{Family, Pretrained, bert, timm, vit};
use crate::Result;

const CONFIG: &str = "config.json";

/// What `--pretrained auto` means. `docs/methods.md` says why.
const FOR_IMAGES: &str = "facebook/dinov2-small";
const FOR_TEXTS: &str = "intfloat/e5-small-v2";
/// The side of the images and of the patches of [`FOR_IMAGES`]. Images are read before it is known to be needed.
pub(crate) const AUTO_IMAGE_SIDE: usize = 224;
pub(crate) const AUTO_IMAGE_PATCH: usize = 14;

impl Pretrained {
    /// Reads a safetensors file, or a folder that holds `model.safetensors`, with its `config.json` and any tokenizer beside
    /// it. If no such path exists, `name` is a model of the Hugging Face hub, which is downloaded into the hub's cache once.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        read(Files::find(name.as_ref())?)
    }

    /// The encoder that we recommend for photos. It is downloaded once.
    pub fn for_images() -> Result<Self> {
        log::info!("--pretrained auto is {FOR_IMAGES} (Apache-2.0)");
        read(Files::on_hub(FOR_IMAGES))
    }

    /// The encoder that we recommend for English texts. It is downloaded once. On a slow device it reads only some
    /// windows of a long text.
    pub fn for_texts() -> Result<Self> {
        log::info!("--pretrained auto is {FOR_TEXTS} (MIT), which knows English");
        let mut pretrained = read(Files::on_hub(FOR_TEXTS))?;
        if let Family::Bert { fits_budget, .. } = &mut pretrained.family {
            *fits_budget = true;
        }
        Ok(pretrained)
    }
}

/// Each reader takes the small files first, as they say whether the large one is worth its download.
fn read(mut files: Files) -> Result<Pretrained> {
    // A ResNet's weights alone tell its layers, so in a folder it needs no description.
    let config: Option<Value> =
        if files.is_on_hub() { Some(files.settings(CONFIG)?) } else { files.optional_settings(CONFIG)? };
    match config.as_ref().and_then(|config| config["model_type"].as_str()) {
        Some("dinov2") => vit::read(&mut files, &vit::DINOV2),
        Some("vit") => vit::read(&mut files, &vit::VIT),
        Some("bert") => bert::read(&mut files),
        Some(other) => Err(files.foreign(format!("it is a {other:?}"))),
        None => timm::read(&mut files),
    }
}
