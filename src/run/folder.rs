//! A run's folder, and the lock that keeps two processes from writing it at once.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::staging::{self, CONFIG, HELD_OUT, METRICS, if_present};
use crate::files::{folder_of, format_named_by, remove_leftovers};
use crate::model::FILE_NAME;
use crate::notices::{command_with, warning};
use crate::settings::{OUTPUT, OVERWRITE};
use crate::{Error, Result};

pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
const FILES: [&str; 5] = [CHECKPOINT, FILE_NAME, CONFIG, METRICS, HELD_OUT];
/// The lock file stays after the run. If it were removed, a process that had already opened it could still lock it,
/// while another process locked a new file of that name.
const LOCK: &str = ".lock";

/// Whether this path is, or would become, one of the files that make up a run. Case is ignored, as some file systems
/// ignore it.
pub(crate) fn belongs_to_run(path: &Path) -> bool {
    let is_named = |name: &&str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    FILES.iter().chain([&LOCK]).any(is_named) && holds_run(folder_of(path))
}

fn holds_run(folder: &Path) -> bool {
    [FILE_NAME, CHECKPOINT].iter().any(|name| folder.join(name).exists())
}

/// A folder that no other process can write until this is dropped, or this process ends.
pub(super) struct RunFolder<'a> {
    pub path: &'a Path,
    /// The folders that had to be created for it, innermost first.
    created: Vec<&'a Path>,
    _lock: File,
}

impl<'a> RunFolder<'a> {
    /// Creates the folder if need be. Unless `may_be_used` is set, a folder that already holds a run is refused.
    pub fn lock(path: &'a Path, may_be_used: bool) -> Result<Self> {
        let created = Vec::from_iter(path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()));
        if let Some(file) = path.ancestors().find(|ancestor| ancestor.exists()).filter(|it| !it.is_dir()) {
            return Err(Error::input(format!("{} is a file; give {OUTPUT} the name of a folder", file.display())));
        } else if let Some(format) = format_named_by(path).filter(|_| !path.exists()) {
            let problem = format!("{} is named as a .{format} file, but a run is a folder", path.display());
            return Err(Error::input(format!("{problem}, which holds {FILE_NAME}; leave out that ending")));
        }
        let shown = path.display();
        let failed = |cause: std::io::Error| Error::write(path, cause.kind());
        fs::create_dir_all(path).map_err(failed)?;
        // Windows cannot lock a file that is open only for appending.
        let lock = File::options().write(true).create(true).truncate(false).open(path.join(LOCK)).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => remove_leftovers(&path.join(CHECKPOINT)),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::input(format!(
                    "another process is writing {shown}; wait for it, or choose another {OUTPUT}"
                )));
            }
            Err(TryLockError::Error(cause)) => {
                warning!("not_locked", format!("{shown} cannot be locked against other runs: {cause}"))
            }
        }
        staging::settle(path)?;
        match FILES.into_iter().find(|name| !may_be_used && path.join(name).exists()) {
            Some(CHECKPOINT) => Err(Error::input(format!(
                "{shown} holds an unfinished run; go on with `{}`, or add {OVERWRITE} to replace it",
                command_with("resume", &shown.to_string(), &[])
            ))),
            Some(name) => Err(Error::input(format!(
                "{shown} already holds a {name}; add {OVERWRITE} to replace it, or choose another {OUTPUT}"
            ))),
            None => Ok(Self { path, created, _lock: lock }),
        }
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.path.join(CHECKPOINT)
    }

    pub fn remove_checkpoint(&self) -> Result<()> {
        if_present(fs::remove_file(self.checkpoint())).map_err(|cause| Error::write(&self.checkpoint(), cause))
    }
}

impl Drop for RunFolder<'_> {
    /// Removes the folders that it created, if they hold nothing but the lock.
    fn drop(&mut self) {
        if !self.created.is_empty() && fs::read_dir(self.path).is_ok_and(|entries| entries.count() == 1) {
            drop(fs::remove_file(self.path.join(LOCK)).and_then(|()| self.created.iter().try_for_each(fs::remove_dir)));
        }
    }
}
