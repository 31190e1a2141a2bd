//! The files of one pretrained encoder, in a folder or on the hub, and the errors that name them.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::hub::{self, Repository};
use super::{LARGEST_WEIGHTS, USUAL_PRETRAINED};
use crate::settings::{PRETRAINED, PRETRAINED_AUTO};
use crate::{Error, Result};

const WEIGHTS: &str = "model.safetensors";
/// The most bytes in a file of settings. The tokenizer of a multilingual encoder has under 20 MB.
const LARGEST_SETTINGS: u64 = 64 << 20;

pub(super) struct Files {
    /// The encoder's name or path, as the user gave it.
    pub name: String,
    place: Place,
}

enum Place {
    /// The path of the weights, beside which the other files lie.
    Local(PathBuf),
    Hub(Box<Repository>),
}

impl Files {
    /// `name` is a safetensors file, a folder that holds `model.safetensors`, or else a model of the hub.
    pub fn find(name: &Path) -> Result<Self> {
        if name.exists() {
            let weights = if name.is_dir() { name.join(WEIGHTS) } else { name.to_owned() };
            return Ok(Self { name: name.display().to_string(), place: Place::Local(weights) });
        }
        name.to_str().filter(|name| hub::is_name(name)).map(|name| Self::on_hub(name, None)).ok_or_else(|| {
            let remedy =
                format!("give auto, a folder or safetensors file, or a model of the hub such as {USUAL_PRETRAINED}");
            Error::input(format!("{} is neither a file nor a name; {remedy}", PRETRAINED.with(name.display())))
        })
    }

    /// Without a `commit`, the cached commit is used, or else the latest.
    pub fn on_hub(name: &str, commit: Option<&str>) -> Self {
        Self { name: name.into(), place: Place::Hub(Repository::new(name, commit).into()) }
    }

    pub fn is_on_hub(&self) -> bool {
        matches!(self.place, Place::Hub(_))
    }

    /// The path of the weights, and their bytes.
    pub fn weights(&mut self) -> Result<(PathBuf, Vec<u8>)> {
        let path = match &mut self.place {
            Place::Local(weights) => weights.clone(),
            Place::Hub(repository) => repository.required(WEIGHTS)?,
        };
        read(&path, LARGEST_WEIGHTS).map(|bytes| (path, bytes))
    }

    /// The path and the text of a file that the encoder must have.
    pub fn text(&mut self, file: &str) -> Result<(PathBuf, String)> {
        let path = match &mut self.place {
            Place::Local(weights) => weights.with_file_name(file),
            Place::Hub(repository) => repository.required(file)?,
        };
        let text = String::from_utf8(read(&path, LARGEST_SETTINGS)?).map_err(|cause| damaged(&path, cause))?;
        Ok((path, text.trim_start_matches('\u{feff}').into()))
    }

    pub fn settings<T: DeserializeOwned>(&mut self, file: &str) -> Result<T> {
        let (path, text) = self.text(file)?;
        serde_json::from_str(&text).map_err(|cause| damaged(&path, cause))
    }

    /// `None` only if there is no such file. A file that cannot be read is an error.
    pub fn optional_settings<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>> {
        let exists = match &mut self.place {
            Place::Local(weights) => weights.with_file_name(file).symlink_metadata().is_ok(),
            Place::Hub(repository) => repository.optional(file)?.is_some(),
        };
        exists.then(|| self.settings(file)).transpose()
    }

    /// The error for an architecture that scant lacks.
    pub fn foreign(&self, cause: impl Display) -> Error {
        let remedy = format!(
            "use {PRETRAINED_AUTO}, timm's ResNet-18, -34 or -50, a DINOv2 or ViT, a Whisper, or for texts a BERT, DistilBERT, RoBERTa, XLM-RoBERTa or MPNet"
        );
        Error::input(format!("{} is of another architecture than those that scant runs: {cause}; {remedy}", self.name))
    }

    /// The error for files that contradict each other.
    pub fn mismatched(&self, cause: impl Display) -> Error {
        Error::input(format!("the files of {} do not belong together: {cause}; download them again", self.name))
    }
}

pub(super) fn damaged(path: &Path, cause: impl Display) -> Error {
    let problem = format!("{} is cut, damaged or in another format ({cause})", path.display());
    Error::input(format!("{problem}; delete it and download it again, with the weights as safetensors"))
}

fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let unreadable =
        |cause| Error::input(format!("cannot read {}: {cause}; the encoder needs that file", path.display()));
    let bytes = fs::metadata(path).map_err(unreadable)?.len();
    if bytes > most_bytes {
        let problem = format!("{} has {} MiB, over the limit of {}", path.display(), bytes >> 20, most_bytes >> 20);
        return Err(Error::input(format!("{problem}; check the file, or choose a smaller encoder")));
    }
    fs::read(path).map_err(unreadable)
}
