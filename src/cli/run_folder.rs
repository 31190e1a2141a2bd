//! The folder that `train` writes.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::files::{TEMPORARY_PREFIX, write_bytes};
use crate::model::{FILE_NAME, Model};
use crate::report::{Loss, Verdict};
use crate::{Error, Result};

pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
const CONFIG: &str = "config.json";
const METRICS: &str = "metrics.jsonl";
const HELD_OUT: &str = "held_out.jsonl";
pub(super) const FILES: [&str; 5] = [CHECKPOINT, FILE_NAME, CONFIG, METRICS, HELD_OUT];
/// It stays in place: a process that had opened a removed one would lock it all the same.
const LOCK: &str = ".lock";

/// What lies beside the model.
pub(super) struct Records {
    pub config: Value,
    pub losses: Vec<Loss>,
    pub held_out: Vec<Verdict>,
}

/// A run's folder, which no other process can write until this is dropped or the process ends.
pub(super) struct RunFolder<'a> {
    pub path: &'a Path,
    /// The folders that were made for it, innermost first.
    made: Vec<&'a Path>,
    _lock: File,
}

impl<'a> RunFolder<'a> {
    pub fn lock(path: &'a Path) -> Result<Self> {
        let made =
            Vec::from_iter(path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists()));
        if let Some(file) = path.ancestors().find(|ancestor| ancestor.exists()).filter(|it| !it.is_dir()) {
            return Err(Error::input(format!("{} is a file; give -o the name of a folder", file.display())));
        }
        let failed = |cause: std::io::Error| Error::write(path, cause.kind());
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK)).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => remove_leftovers(path),
            Err(TryLockError::WouldBlock) => {
                let remedy = "wait for it, or choose another -o";
                return Err(Error::input(format!("another process is writing {}; {remedy}", path.display())));
            }
            Err(TryLockError::Error(cause)) => {
                log::warn!("{} cannot be locked against other runs: {cause}", path.display())
            }
        }
        Ok(Self { path, made, _lock: lock })
    }

    pub fn require_unused(&self) -> Result<()> {
        let shown = self.path.display();
        match FILES.into_iter().find(|name| self.path.join(name).exists()) {
            Some(CHECKPOINT) => Err(Error::input(format!(
                "{shown} holds an unfinished run; go on with `scant resume {shown}`, or add --overwrite to replace it"
            ))),
            Some(name) => Err(Error::input(format!(
                "{shown} already holds a {name}; add --overwrite to replace it, or choose another -o"
            ))),
            None => Ok(()),
        }
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.path.join(CHECKPOINT)
    }

    /// The model goes first: it is what a full disk is likeliest to refuse, and then the old run stays whole. The
    /// checkpoint goes last, so that `resume` can finish what a kill has cut short.
    pub fn save(&self, model: &Model, Records { config, losses, held_out }: &Records) -> Result<()> {
        model.save(&self.path.join(FILE_NAME))?;
        write_bytes(&self.path.join(CONFIG), format!("{config:#}\n").as_bytes())?;
        write_bytes(&self.path.join(METRICS), &json_lines(losses))?;
        write_bytes(&self.path.join(HELD_OUT), &json_lines(held_out))?;
        fs::remove_file(self.checkpoint()).or_else(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => Ok(()),
            _ => Err(Error::write(&self.checkpoint(), cause)),
        })
    }
}

impl Drop for RunFolder<'_> {
    /// A run that came to nothing leaves no folder.
    fn drop(&mut self) {
        if !self.made.is_empty() && fs::read_dir(self.path).is_ok_and(|entries| entries.count() == 1) {
            drop(fs::remove_file(self.path.join(LOCK)).and_then(|()| self.made.iter().try_for_each(fs::remove_dir)));
        }
    }
}

/// The half-written files of a process that was killed.
fn remove_leftovers(folder: &Path) {
    let is_leftover = |name: &str| FILES.iter().any(|file| name.starts_with(&format!("{TEMPORARY_PREFIX}{file}")));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_leftover(&entry.file_name().to_string_lossy()) {
            drop(fs::remove_file(entry.path()));
        }
    }
}

fn json_lines(lines: &[impl Serialize]) -> Vec<u8> {
    lines.iter().flat_map(|line| serde_json::to_vec(line).unwrap_or_default().into_iter().chain([b'\n'])).collect()
}

pub(super) fn read(run: &Path) -> Result<Records> {
    let config = read_values(&run.join(CONFIG))?.pop().unwrap_or_default();
    Ok(Records { config, losses: read_values(&run.join(METRICS))?, held_out: read_values(&run.join(HELD_OUT))? })
}

fn read_values<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot read {}: {cause}; give the whole folder that `scant train` wrote", path.display()))
    };
    let bytes = fs::read(path).map_err(|cause| failed(&cause))?;
    serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>().map_err(|cause| failed(&cause))
}
