//! The folder that `train` writes.

use std::path::Path;

use serde_json::Value;

use crate::files::write_bytes;
use crate::model::{FILE_NAME, Model};
use crate::{Error, Result};

const CONFIG: &str = "config.json";
const METRICS: &str = "metrics.jsonl";

/// A place that a run may be written to. Nothing appears there until the run is saved.
pub(super) struct RunFolder<'a>(&'a Path);

impl<'a> RunFolder<'a> {
    /// Finds out now, rather than after the training, whether the run can be written.
    pub fn reserve(path: &'a Path, overwrite: bool) -> Result<Self> {
        let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
        if !existing.is_dir() {
            return Err(Error::input(format!("{} is a file; give -o the name of a folder", existing.display())));
        }
        if let Some(name) = [FILE_NAME, CONFIG, METRICS].iter().find(|name| !overwrite && path.join(name).exists()) {
            let remedy = "add --overwrite to replace it, or choose another -o";
            return Err(Error::input(format!("{} already holds a {name}; {remedy}", path.display())));
        }
        tempfile::tempfile_in(existing).map_err(|cause| Error::write(path, cause.kind()))?;
        Ok(Self(path))
    }

    /// The model goes first: it is what a full disk is likeliest to refuse, and then the old run stays whole.
    pub fn save(&self, model: &Model, config: &Value, metrics: &[Value]) -> Result<()> {
        std::fs::create_dir_all(self.0).map_err(|cause| Error::write(self.0, cause))?;
        model.save(&self.0.join(FILE_NAME))?;
        write_bytes(&self.0.join(CONFIG), format!("{config:#}\n").as_bytes())?;
        write_bytes(
            &self.0.join(METRICS),
            metrics.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes(),
        )
    }
}
