//! The hidden file beside the label file. It serves as the lock, and holds notes whose loss costs no label.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::classes::Classes;
use crate::data::Task;
use crate::files::{companion_of, keep_to_owner};
use crate::notices::{command, warning};
use crate::settings::OUTPUT;
use crate::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub task: Option<Task>,
    #[serde(flatten)]
    pub classes: Classes,
    /// The folder of the latest run that the page has trained.
    pub run: Option<PathBuf>,
    token: Option<String>,
    /// What an earlier release noted. It is kept until the label file has been saved in today's form.
    #[serde(flatten)]
    pub earlier: Map<String, Value>,
}

pub struct Companion {
    file: File,
    pub(super) notes: Notes,
}

impl Companion {
    /// Locks the label file at `path` against a second page.
    pub fn lock(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(companion_of(path));
        let mut file = file.map_err(|cause| Error::write(path, cause.kind()))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let problem = format!("another `{}` is writing {}", command("label"), path.display());
                let remedy = format!("open its page in another tab, stop it, or choose another {OUTPUT}");
                return Err(Error::input(format!("{problem}; {remedy}")));
            }
            Err(TryLockError::Error(cause)) => {
                warning!("not_locked", format!("{} cannot be locked against other programs: {cause}", path.display()))
            }
        }
        let was_private = keep_to_owner(&file);
        let mut text = String::new();
        let notes = file.read_to_string(&mut text).ok().and_then(|_| serde_json::from_str::<Notes>(&text).ok());
        let notes = notes.unwrap_or_default();
        // Discard a token that other users could have read.
        let token = notes.token.clone().filter(|_| was_private);
        // Deleting the label file starts afresh, with no classes.
        let notes = if path.exists() { notes } else { Notes { run: notes.run, ..Notes::default() } };
        Ok(Self { file, notes: Notes { token, ..notes } })
    }

    /// The token of earlier starts, so that their tabs go on working, or else a new one.
    pub fn token(&mut self, make_token: impl FnOnce() -> Result<String>) -> Result<String> {
        let token = self.notes.token.clone().map_or_else(make_token, Ok)?;
        // A file system without permissions cannot keep the token secret.
        self.notes.token = keep_to_owner(&self.file).then(|| token.clone());
        self.save();
        Ok(token)
    }

    /// A failure loses no label, and the next change tries again.
    pub(super) fn save(&mut self) {
        let mut write = || -> io::Result<()> {
            let text = serde_json::to_vec(&self.notes)?;
            self.file.rewind()?;
            self.file.write_all(&text)?;
            self.file.set_len(text.len() as u64)
        };
        drop(write());
    }
}
