//! A model as one safetensors file. `docs/formats.md` describes it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Calibration, Model};
use crate::files::write_bytes;
use crate::nn::Array;
use crate::{Error, Result};

/// The version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
/// The model's name inside a run's folder.
pub const FILE_NAME: &str = "model.safetensors";

/// The only metadata key: safetensors writes several in no fixed order, and the same model should be the same bytes.
const DESCRIPTION: &str = "scant";
const TRAINED_ON: &str = "trained_on";
const CHECKSUM: &str = "checksum";

#[derive(Serialize, Deserialize)]
struct Description<M> {
    format_version: u32,
    model: M,
}

type Views<'a> = BTreeMap<String, TensorView<'a>>;

impl Model {
    /// Writes the model to a file, which appears whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_bytes(path, &self.to_bytes().map_err(|cause| Error::write(path, cause))?)
    }

    /// Reads a model from its file, or from the run's folder that holds it.
    pub fn load(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let bytes =
            std::fs::read(&file).map_err(|cause| format!("{cause}; give the folder that `scant train -o` wrote"));
        let model = bytes.and_then(|bytes| Self::from_bytes(&bytes));
        model.map_err(|cause| Error::input(format!("cannot read the model {}: {cause}", file.display())))
    }

    fn to_bytes(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let description = serde_json::to_string(&Description { format_version: FORMAT_VERSION, model: self })?;
        let mut views = Views::new();
        for (index, member) in self.members.iter().enumerate() {
            for (name, Array { shape, values }) in &member.arrays {
                let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))?;
                views.insert(format!("members.{index}.{name}"), view);
            }
        }
        let prints = bytemuck::cast_slice(&self.trained_on);
        views.insert(TRAINED_ON.into(), TensorView::new(Dtype::U64, vec![self.trained_on.len()], prints)?);
        let sum = checksum(&description, &views);
        views.insert(CHECKSUM.into(), TensorView::new(Dtype::U32, vec![1], &sum)?);
        Ok(safetensors::serialize(views, Some(HashMap::from([(DESCRIPTION.into(), description)])))?)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("it is cut, damaged or not a scant model ({cause}); copy it again, or train again")
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(&cause))?;
        let description = header.metadata().as_ref().and_then(|entries| entries.get(DESCRIPTION));
        let description = description.ok_or_else(|| damaged(&"no description"))?;
        let Description { format_version, model: serde::de::IgnoredAny } =
            serde_json::from_str(description).map_err(|cause| damaged(&cause))?;
        if format_version > FORMAT_VERSION {
            return Err(format!(
                "it has format {format_version}, and this scant reads up to {FORMAT_VERSION}; upgrade scant"
            ));
        }

        let mut views: Views =
            SafeTensors::deserialize(bytes).map_err(|cause| damaged(&cause))?.tensors().into_iter().collect();
        if views.remove(CHECKSUM).is_none_or(|stored| stored.data() != checksum(description, &views)) {
            return Err(damaged(&"its checksum does not match"));
        }
        let Description::<Self> { mut model, .. } =
            serde_json::from_str(description).map_err(|cause| damaged(&cause))?;
        for (name, view) in views {
            let owner = name.strip_prefix("members.").and_then(|rest| rest.split_once('.'));
            let owner =
                owner.and_then(|(index, name)| Some((model.members.get_mut(index.parse::<usize>().ok()?)?, name)));
            match (owner, view.dtype()) {
                (Some((member, name)), Dtype::F32) => {
                    let array =
                        Array { shape: view.shape().to_vec(), values: bytemuck::pod_collect_to_vec(view.data()) };
                    member.arrays.insert(name.to_owned(), array);
                }
                (None, Dtype::U64) if name == TRAINED_ON => {
                    model.trained_on = bytemuck::pod_collect_to_vec(view.data())
                }
                _ => return Err(damaged(&format!("unexpected tensor {name}"))),
            }
        }
        if model.is_consistent() { Ok(model) } else { Err(damaged(&"its parts do not fit together")) }
    }

    /// What prediction indexes by. Shapes are checked when the model is moved to a device.
    fn is_consistent(&self) -> bool {
        let (outputs, calibrated) = match (&self.schema.classes, &self.calibration) {
            (Some(classes), Calibration::Classification { temperature }) => (classes.len(), *temperature > 0.0),
            (None, Calibration::Regression { std, intervals, .. }) => (1, *std > 0.0 && intervals.is_sound()),
            _ => return false,
        };
        calibrated
            && outputs > 0
            && !self.members.is_empty()
            && self.members.iter().all(|m| m.architecture.outputs == outputs)
    }
}

/// CRC-32 of the description, then of each tensor's name, shape and bytes, in order of name.
fn checksum(description: &str, views: &Views) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(description.as_bytes());
    for (name, view) in views {
        hasher.update(name.as_bytes());
        view.shape().iter().for_each(|&size| hasher.update(&(size as u64).to_le_bytes()));
        hasher.update(view.data());
    }
    hasher.finalize().to_le_bytes()
}
