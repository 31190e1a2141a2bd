//! The command that started a run. Flags keep their meaning in later releases, so it is stored as it was typed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cli, Command, Global, train};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Invocation {
    arguments: Vec<Word>,
    /// Where it was typed.
    folder: Word,
    /// What the adapter allowed then, so that another one reads images at the same size.
    pub largest_side: Option<usize>,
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
    pub fn current(largest_side: usize) -> Self {
        let folder = Word::new(std::env::current_dir().unwrap_or_default().into());
        Self {
            arguments: std::env::args_os().skip(1).map(Word::new).collect(),
            folder,
            largest_side: Some(largest_side),
        }
    }

    pub fn from_json(value: &Value) -> Result<Self> {
        Self::deserialize(value).map_err(|_| Error::input("the run does not say which `scant train` started it"))
    }

    /// Its paths start from the folder where it was typed or, if the data has left that, from the current one.
    pub fn parse(&self) -> Result<(train::Args, Global)> {
        let words = ["scant".into()].into_iter().chain(self.arguments.iter().map(Word::get));
        let Ok(Cli { command: Command::Train(mut args), global }) = Cli::try_parse_from(words) else {
            return Err(Error::input("the run was started with flags that this scant lacks; upgrade scant"));
        };
        let folder = PathBuf::from(self.folder.get());
        let is_elsewhere = std::env::current_dir().is_ok_and(|current| current != folder);
        if is_elsewhere && (folder.join(&args.job.data).exists() || args.job.data == Path::new("-")) {
            args.job.paths().filter(|path| *path != Path::new("-")).for_each(|path| *path = folder.join(&path));
        }
        Ok((*args, global))
    }
}
