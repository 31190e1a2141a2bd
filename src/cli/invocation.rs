//! The command that started a run. Flags keep their meaning in later releases, so it is stored as it was typed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::job::Job;
use super::{Cli, Command, Global, train};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Invocation {
    arguments: Vec<Word>,
    /// Where it was typed.
    folder: Word,
    /// What the device allowed then, so that another one reads images at the same size.
    pub largest_side: Option<usize>,
    /// The processes that shared it; None for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranks: Option<usize>,
}

/// A path need not be Unicode.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Word {
    Text(String),
    Bytes(OsString),
}

impl Word {
    fn new(word: OsString) -> Self {
        word.into_string().map_or_else(Self::Bytes, Self::Text)
    }

    fn get(&self) -> OsString {
        match self.clone() {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

impl Invocation {
    pub fn current(largest_side: usize, ranks: usize) -> Self {
        let folder = Word::new(std::env::current_dir().unwrap_or_default().into());
        Self {
            arguments: std::env::args_os().skip(1).map(Word::new).collect(),
            folder,
            largest_side: Some(largest_side),
            ranks: (ranks > 1).then_some(ranks),
        }
    }

    pub fn from_json(value: &Value) -> Result<Self> {
        Self::deserialize(value).map_err(|_| Error::input("the run does not say which `scant train` started it"))
    }

    pub fn parse(&self) -> Result<(train::Args, Global)> {
        match Cli::try_parse_from(["scant".into()].into_iter().chain(self.arguments.iter().map(Word::get))) {
            Ok(Cli { command: Command::Train(args), global }) => Ok((*args, global)),
            _ => Err(Error::input("the run was started with flags that this scant lacks; upgrade scant")),
        }
    }

    /// Where the job's paths start: in the folder where it was typed or, if the data has left that, in the current one.
    pub fn folder(&self, job: &Job) -> PathBuf {
        let folder = PathBuf::from(self.folder.get());
        if folder.join(&job.data).exists() || job.data == Path::new("-") { folder } else { PathBuf::new() }
    }

    /// Runs `read` in that folder, since ids may hold paths as they were typed.
    pub fn where_typed<T>(&self, job: &Job, read: impl FnOnce() -> T) -> T {
        let here = std::env::current_dir().ok().filter(|_| std::env::set_current_dir(self.folder(job)).is_ok());
        let result = read();
        drop(here.map(std::env::set_current_dir));
        result
    }
}

impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("scant")?;
        self.arguments.iter().try_for_each(|word| write!(f, " {}", word.get().display()))
    }
}
