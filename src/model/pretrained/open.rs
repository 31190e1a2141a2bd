//! From the name that a user gives to a pretrained encoder.

use std::path::Path;

use serde_json::Value;

use super::files::Files;
use super::language::are_english;
use super::{Family, Pretrained, bert, timm, vit, whisper};
use crate::Result;
use crate::data::Examples;
use crate::notices::note;
use crate::settings::PRETRAINED_AUTO;

const CONFIG: &str = "config.json";

/// An encoder that is chosen when `pretrained` is `auto`. Its commit is pinned, so that a later change on the hub
/// changes nobody's model.
struct Recommended {
    name: &'static str,
    commit: &'static str,
    remark: &'static str,
}

/// Far ahead of the ResNets on photos with few labels.
const FOR_IMAGES: Recommended = Recommended {
    name: "facebook/dinov2-small",
    commit: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    remark: "(Apache-2.0)",
};
/// On the development splits it beat `all-MiniLM-L6-v2`, which is twice as fast but poor at sentiment.
const FOR_ENGLISH: Recommended = Recommended {
    name: "intfloat/e5-small-v2",
    commit: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    remark: "(MIT), which knows English",
};
/// Beside [`FOR_ENGLISH`], it gains three points on short requests of many kinds. It gains nothing on reviews or news, and
/// loses three on questions of a few kinds.
const FOR_SHORT_ENGLISH: Recommended = Recommended {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    remark: "(Apache-2.0) too, for short texts of many classes",
};
/// Texts are short if their mean length is at most this many bytes.
const SHORT_TEXT_BYTES: usize = 120;
const MANY_CLASSES: usize = 15;
/// E5's vectors all point much the same way. At this weight, MiniLM's vary as much as they do.
const SECOND_ENCODER_WEIGHT: f32 = 0.5;
const FOR_OTHER_LANGUAGES: Recommended = Recommended {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    remark: "(Apache-2.0), as many of the texts are not in English",
};
const FOR_SOUNDS: Recommended = Recommended {
    name: "openai/whisper-tiny",
    commit: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    remark: "(Apache-2.0)",
};
/// The image side and the patch side of [`FOR_IMAGES`]. They are constants because images are read before that encoder
/// is opened.
pub(crate) const AUTO_IMAGE_SIDE: usize = 224;
pub(crate) const AUTO_IMAGE_PATCH: usize = 14;

impl Pretrained {
    /// Reads a safetensors file, or a folder that holds `model.safetensors`, with its `config.json` and any tokenizer
    /// beside it. If no such path exists, `name` is a model of the Hugging Face hub, which is downloaded into the hub's
    /// cache once.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        read(Files::find(name.as_ref())?)
    }

    /// The encoder that we recommend for photos. It is downloaded once.
    pub fn for_images() -> Result<Self> {
        FOR_IMAGES.open()
    }

    /// The encoder that we recommend for English texts. It is downloaded once. On a slow device it reads only some
    /// windows of a long text.
    pub fn for_texts() -> Result<Self> {
        FOR_ENGLISH.open()
    }

    /// The encoder that we recommend for sounds.
    pub(crate) fn for_sounds() -> Result<Self> {
        FOR_SOUNDS.open()
    }

    /// The encoder that we recommend for the language of these texts.
    pub(crate) fn for_language_of(texts: &Examples) -> Result<Self> {
        if are_english(texts) { FOR_ENGLISH } else { FOR_OTHER_LANGUAGES }.open()
    }

    /// Like [`Self::for_language_of`], with a second encoder beside the first where that pays for its time.
    pub(super) fn to_learn_from(texts: &Examples, classes: usize) -> Result<Self> {
        let bytes: usize = texts.text_columns().iter().flat_map(|column| column.iter().map(str::len)).sum();
        let first = Self::for_language_of(texts)?;
        if classes < MANY_CLASSES || bytes > SHORT_TEXT_BYTES * texts.len() || !are_english(texts) {
            return Ok(first);
        }
        first.beside(FOR_SHORT_ENGLISH.open()?, SECOND_ENCODER_WEIGHT)
    }
}

impl Recommended {
    fn open(self) -> Result<Pretrained> {
        note!("encoder_chosen", format!("{PRETRAINED_AUTO} is {} {}", self.name, self.remark));
        let mut pretrained = read(Files::on_hub(self.name, Some(self.commit)))?;
        if let Family::Bert { fits_budget, .. } = &mut pretrained.family {
            *fits_budget = true;
        }
        Ok(pretrained)
    }
}

/// Each reader checks the settings files first, so that the weights of an unsupported encoder are never downloaded.
fn read(mut files: Files) -> Result<Pretrained> {
    // A ResNet's weights alone tell its layers, so in a folder it needs no description.
    let config: Option<Value> =
        if files.is_on_hub() { Some(files.settings(CONFIG)?) } else { files.optional_settings(CONFIG)? };
    match config.as_ref().and_then(|config| config["model_type"].as_str()) {
        Some("dinov2") => vit::read(&mut files, &vit::DINOV2),
        Some("vit") => vit::read(&mut files, &vit::VIT),
        Some("bert") => bert::read(&mut files, &bert::BERT),
        Some("distilbert") => bert::read(&mut files, &bert::DISTILBERT),
        Some("roberta" | "xlm-roberta") => bert::read(&mut files, &bert::ROBERTA),
        Some("mpnet") => bert::read(&mut files, &bert::MPNET),
        Some("whisper") => whisper::read(&mut files),
        Some(other) => Err(files.foreign(format!("it is a {other:?}"))),
        None => timm::read(&mut files),
    }
}
