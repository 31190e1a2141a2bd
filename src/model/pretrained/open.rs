//! From the name that a user gives to the files of a pretrained encoder.

use std::path::Path;

use super::{Pretrained, USUAL_PRETRAINED, hub, timm};
use crate::{Error, Result};

const WEIGHTS: &str = "model.safetensors";
const CONFIG: &str = "config.json";

impl Pretrained {
    /// Reads a safetensors file, or a folder that holds `model.safetensors`, with any `config.json` beside it. If no
    /// such path exists, `name` is a model of the Hugging Face hub, which is downloaded into the hub's cache once.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        if name.exists() {
            let file = if name.is_dir() { name.join(WEIGHTS) } else { name.to_owned() };
            return timm::read(&file, timm::Config::read(&file.with_file_name(CONFIG))?);
        }
        let Some(repository) = name.to_str().filter(|name| hub::is_name(name)) else {
            let remedy = format!("give a safetensors file, or a model of the hub such as {USUAL_PRETRAINED}");
            return Err(Error::input(format!(
                "--pretrained {} is neither a file nor a name; {remedy}",
                name.display()
            )));
        };
        // The small file says whether the large one is worth its download.
        let config = timm::Config::read(&hub::fetch(repository, CONFIG)?)?;
        config.require_timm(repository)?;
        timm::read(&hub::fetch(repository, WEIGHTS)?, config)
    }
}
