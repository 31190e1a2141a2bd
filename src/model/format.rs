//! A model as one safetensors file. `docs/formats.md` describes it.

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::{Deserialize, Serialize};

use super::container::{Container, Views, array_of, view_of};
use super::{Member, Model, Novelty};
use crate::files::{format_named_by, note_data, write_bytes};
use crate::nn::Arrays;
use crate::nn::int8::LEVELS;
use crate::notices::command;
use crate::{Error, Result};

/// The version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 3;
/// The model's name inside a run's folder.
pub const FILE_NAME: &str = "model.safetensors";

pub(super) const FILE: Container = Container { key: "scant", name: "model", version: FORMAT_VERSION };
/// A file with this tensor holds a whole model for each of several targets.
pub(super) const FIRST_OF_SEVERAL: &str = "models.0";
const TRAINED_ON: &str = "trained_on";
const LABELED: &str = "labeled";

#[derive(Serialize, Deserialize)]
struct Description<M> {
    format_version: u32,
    model: M,
}

/// Reads a model's file, or the one in a run's folder.
pub(super) fn read_with<T>(path: &Path, unpack: impl FnOnce(&[u8]) -> Result<T, String>) -> Result<T> {
    let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    // A model holds some of its training data.
    note_data(&file);
    let bytes =
        std::fs::read(&file).map_err(|cause| format!("{cause}; give the folder that `{}` wrote", command("train")));
    let unpacked = bytes.and_then(|bytes| unpack(&bytes));
    unpacked.map_err(|cause| Error::input(format!("cannot read the model {}: {cause}", file.display())))
}

/// Writes a model's file, unless its extension names another format.
pub(super) fn write_model(path: &Path, bytes: &[u8]) -> Result<()> {
    match format_named_by(path) {
        None | Some("safetensors" | "bin") => write_bytes(path, bytes),
        Some(other) => Err(Error::input(format!(
            "{} is named as a .{other} file, but scant stores models as safetensors; end the name in .safetensors",
            path.display()
        ))),
    }
}

impl Model {
    /// Writes the model to a safetensors file, which appears whole or not at all. A name like `model.onnx` is refused.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_model(path, &self.pack().map_err(|cause| Error::write(path, cause))?)
    }

    /// Reads a model from its file, or from the run's folder that holds it. For several targets there is
    /// [`load_all`](Self::load_all).
    pub fn load(path: &Path) -> Result<Self> {
        read_with(path, Self::unpack)
    }

    /// The bytes that [`save`](Self::save) would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.pack().map_err(|cause| Error::Check(format!("cannot store the model: {cause}")))
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::unpack(bytes).map_err(|cause| Error::input(format!("cannot read the model: {cause}")))
    }

    /// A hash of the whole model.
    pub(crate) fn fingerprint(&self) -> u32 {
        crc32fast::hash(&self.pack().unwrap_or_default())
    }

    fn pack(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let description = serde_json::to_string(&Description { format_version: FORMAT_VERSION, model: self })?;
        let of_members =
            self.all_members().enumerate().map(|(index, member)| (format!("members.{index}"), &member.arrays));
        let mut arrays = Vec::new();
        for (owner, own) in of_members.chain(self.trunk.iter().map(|trunk| ("trunk".into(), &trunk.arrays))) {
            for (name, array) in own {
                let as_bytes = || Vec::from_iter(array.values.iter().map(|&level| (level as i8).cast_unsigned()));
                arrays.push((format!("{owner}.{name}"), array, name.ends_with(LEVELS).then(as_bytes)));
            }
        }
        let mut views = Views::new();
        for (name, array, bytes) in &arrays {
            let view = match bytes {
                Some(bytes) => TensorView::new(Dtype::I8, array.shape.clone(), bytes)?,
                None => view_of(array)?,
            };
            views.insert(name.clone(), view);
        }
        for (name, prints) in [(TRAINED_ON, &self.trained_on[..]), (LABELED, self.labeled.as_flattened())] {
            views.insert(name.into(), TensorView::new(Dtype::U64, vec![prints.len()], bytemuck::cast_slice(prints))?);
        }
        Ok(FILE.pack(description, views)?)
    }

    pub(super) fn unpack(bytes: &[u8]) -> Result<Self, String> {
        let (description, views) = FILE.split(bytes)?;
        if views.contains_key(FIRST_OF_SEVERAL) {
            return Err("it has several targets, and this takes a model of one; train on the one that you need".into());
        }
        Self::unpack_parts(description, views)
    }

    pub(super) fn unpack_parts(description: String, mut views: Views) -> Result<Self, String> {
        // A text model is megabytes of JSON and of weights, and reading it is most of a short command, so
        // the two are read at the same time.
        let (parsed, arrays) = rayon::join(
            || serde_json::from_str(&description),
            || FILE.verify(&description, &mut views).map(|()| Vec::from_iter(views.values().map(array_of))),
        );
        let arrays = arrays?;
        let Description::<Self> { mut model, .. } = parsed.map_err(|cause| FILE.damaged(cause))?;
        for ((name, view), array) in views.into_iter().zip(arrays) {
            match (model.owner_of(&name).zip(array), name.as_str(), view.dtype()) {
                (Some(((arrays, name), array)), ..) => drop(arrays.insert(name.to_owned(), array)),
                (_, TRAINED_ON, Dtype::U64) => model.trained_on = bytemuck::pod_collect_to_vec(view.data()),
                (_, LABELED, Dtype::U64) => model.labeled = bytemuck::pod_collect_to_vec(view.data()),
                _ => return Err(FILE.damaged(format!("unexpected tensor {name}"))),
            }
        }
        if model.is_consistent() { Ok(model) } else { Err(FILE.damaged("its parts do not fit together")) }
    }

    /// The arrays that a tensor belongs to, and its name among them.
    fn owner_of<'a>(&mut self, name: &'a str) -> Option<(&mut Arrays, &'a str)> {
        if let Some(name) = name.strip_prefix("trunk.") {
            return Some((&mut self.trunk.as_mut()?.arrays, name));
        }
        let (index, name) = name.strip_prefix("members.")?.split_once('.')?;
        Some((&mut self.all_members_mut().nth(index.parse().ok()?)?.arrays, name))
    }

    /// Checks the counts that prediction indexes by. The shapes of the weights are checked on the way to a device.
    fn is_consistent(&self) -> bool {
        let classes = self.schema.classes.as_ref().map(Vec::len);
        let outputs = self.schema.outputs();
        let columns = self.schema.input.columns().len();
        let member_suits = |it: &Member| it.architecture.outputs == outputs && (it.units.is_none() || outputs == 1);
        let novelty_suits = |novelty: &Novelty| {
            novelty.suits(columns)
                && novelty.blends.iter().all(|it| !it.members.is_empty() && it.calibration.suits(classes))
        };
        self.calibration.suits(classes)
            && self.schema.input.blanks(0).familiarity().suits(self)
            && self.spread.as_ref().is_none_or(|spread| spread.suits(columns))
            && self.novelty.as_ref().is_none_or(novelty_suits)
            && outputs > 0
            && !self.members.is_empty()
            && self.all_members().all(member_suits)
    }
}
