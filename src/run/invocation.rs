//! How a run was started, as its checkpoint and its `config.json` store it.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Job, Reading};
use crate::data::{Dataset, Progress, Purpose, Schema};
use crate::migrations::settings_of_arguments;
use crate::notices::command;
use crate::{Error, Result};

/// Which device a user has asked for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct DeviceChoice {
    /// An index, part of a name, or `cpu`.
    pub device: Option<String>,
    pub threads: Option<NonZero<usize>>,
    /// In bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<u64>,
}

impl DeviceChoice {
    /// What is not chosen here is taken from `earlier`.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            device: self.device.or(earlier.device),
            threads: self.threads.or(earlier.threads),
            memory: self.memory.or(earlier.memory),
        }
    }
}

/// All that is needed to go on with a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct TrainSettings {
    pub checkpoint_every: Option<NonZero<usize>>,
    pub job: Job,
    pub device: DeviceChoice,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Invocation {
    /// The command as it was typed.
    arguments: Vec<Word>,
    /// The folder that it was typed in, where its relative paths start.
    folder: Word,
    /// The image size that the device allowed, so that the run reads its images at that size on any other device too.
    pub largest_side: Option<usize>,
    /// The number of processes that shared the run; `None` for a single process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranks: Option<usize>,
    /// The [`TrainSettings`]. Where they are null, as when a path is not Unicode, or have fields of a later release,
    /// they are parsed from the `arguments`.
    #[serde(default)]
    settings: Value,
    /// The defaults for reading that the run began under, where today's differ.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    kept: Map<String, Value>,
}

/// An argument or a path, which need not be Unicode.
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
    /// For a run that this process starts.
    pub fn new(settings: &TrainSettings, largest_side: usize, ranks: usize) -> Self {
        Self {
            arguments: std::env::args_os().skip(1).map(Word::new).collect(),
            folder: Word::new(std::env::current_dir().unwrap_or_default().into()),
            largest_side: Some(largest_side),
            ranks: (ranks > 1).then_some(ranks),
            settings: serde_json::to_value(settings).unwrap_or_default(),
            kept: Map::new(),
        }
    }

    pub(super) fn from_json(value: &Value) -> Result<Self> {
        Self::deserialize(value)
            .map_err(|_| Error::input(format!("the run was not made from files by `{}`", command("train"))))
    }

    pub(super) fn settings(&self) -> Result<TrainSettings> {
        let settings = TrainSettings::deserialize(&self.settings).ok().or_else(|| {
            let (settings, device) = settings_of_arguments(self.arguments.iter().map(Word::get))?;
            Some(TrainSettings { device, ..settings })
        });
        let mut settings = settings
            .ok_or_else(|| Error::input("the run was started with flags that this scant lacks; upgrade scant"))?;
        settings.job.roles = settings.job.roles.with_defaults(&self.kept)?;
        Ok(settings)
    }

    /// Where the job's relative paths start: the folder that the command was typed in or, if the data is no longer
    /// there, the current folder.
    pub(super) fn folder_of(&self, job: &Job) -> PathBuf {
        let folder = PathBuf::from(self.folder.get());
        let is_elsewhere = std::env::current_dir().is_ok_and(|current| current != folder);
        let has_data = folder.join(&job.data).exists() || job.data == Path::new("-");
        if is_elsewhere && has_data { folder } else { PathBuf::new() }
    }

    pub(super) fn files(&self) -> Result<Vec<PathBuf>> {
        let job = self.settings()?.job;
        Ok(job.files().map(|file| self.folder_of(&job).join(file)).collect())
    }

    /// The job's data, read as the model with this `schema` reads it.
    pub(super) fn read_again(&self, schema: &Schema, progress: Progress) -> Result<Dataset> {
        let job = self.settings()?.job;
        if job.data == Path::new("-") {
            return Err(Error::input("it came from standard input"));
        }
        job.load_like(&Reading { folder: &self.folder_of(&job), ..Reading::new(Purpose::Checking, progress) }, schema)
    }
}

impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("scant")?;
        self.arguments.iter().try_for_each(|word| write!(f, " {}", word.get().display()))
    }
}
