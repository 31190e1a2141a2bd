//! One file that holds a model for each of several targets. `docs/formats.md` describes it.

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Serialize;

use super::Model;
use super::container::Views;
use super::format::{FILE, FIRST_OF_SEVERAL, FORMAT_VERSION, read_with, write_model};
use crate::{Error, Result};

#[derive(Serialize)]
struct Description {
    format_version: u32,
    targets: Vec<String>,
}

impl Model {
    /// Reads the model of each target, in the order in which they were named. A file of a single target gives one.
    pub fn load_all(path: &Path) -> Result<Vec<Self>> {
        read_with(path, |bytes| {
            let (description, mut views) = FILE.split(bytes)?;
            if !views.contains_key(FIRST_OF_SEVERAL) {
                return Self::unpack_parts(description, views).map(|model| vec![model]);
            }
            FILE.verify(&description, &mut views)?;
            let model =
                |index| Self::unpack(views.get(&tensor_name(index)).ok_or(FILE.damaged("a model is missing"))?.data());
            (0..views.len()).map(model).collect()
        })
    }

    /// Writes the models of several targets to one file, which [`load_all`](Self::load_all) reads.
    pub fn save_all(models: &[&Self], path: &Path) -> Result<()> {
        match models {
            [] => Err(Error::input("there is no model to save")),
            [only] => only.save(path),
            _ => write_model(path, &pack(models).map_err(|cause| Error::write(path, cause))?),
        }
    }

    /// The name of the column that it predicts, or `label` if its labels came from elsewhere.
    pub fn target(&self) -> &str {
        self.schema.target.as_deref().unwrap_or("label")
    }

    /// What the names of its columns of predictions start with, beside those of this many `targets` in all.
    pub(crate) fn column_prefix(&self, targets: usize) -> String {
        if targets > 1 { format!("{}_", self.target()) } else { String::new() }
    }
}

fn tensor_name(index: usize) -> String {
    format!("models.{index}")
}

fn pack(models: &[&Model]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let files = models.iter().map(|model| model.to_bytes()).collect::<Result<Vec<_>>>()?;
    let mut views = Views::new();
    for (index, bytes) in files.iter().enumerate() {
        views.insert(tensor_name(index), TensorView::new(Dtype::U8, vec![bytes.len()], bytes)?);
    }
    let targets = models.iter().map(|model| model.target().into()).collect();
    Ok(FILE.pack(serde_json::to_string(&Description { format_version: FORMAT_VERSION, targets })?, views)?)
}
