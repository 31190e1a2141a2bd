//! How a run was started, as its checkpoint and its `config.json` store it.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Job, Reading};
use crate::data::{Dataset, Progress, Purpose, Schema};
use crate::gpu::LEAST_MEMORY_BYTES;
use crate::notices::command;
use crate::{Error, Result};

const MOST_THREADS: usize = 4096;

// The flags that choose a device.
#[derive(Clone, Default, Serialize, Deserialize, clap::Args)]
pub(crate) struct DeviceChoice {
    /// cpu, or an index or part of a name from `scant devices` [default: a real GPU for large jobs, or else cpu; env: SCANT_DEVICE]
    #[arg(long, global = true, value_name = "INDEX|NAME")]
    pub device: Option<String>,
    /// Threads for computing on the CPU and for reading; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZero<usize>>,
    /// The most device memory to plan for, like 512M or 4G [default: all of a GPU's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = memory_bytes, hide_short_help = true)]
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

fn thread_count(text: &str) -> Result<NonZero<usize>, String> {
    let count = text.parse().ok().filter(|count: &NonZero<usize>| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("expected a whole number from 1 to {MOST_THREADS}"))
}

/// Units are powers of 1,024 however they are spelled, as they are for Slurm and for the makers of GPUs.
fn memory_bytes(text: &str) -> Result<u64, String> {
    // The parser needs a digit before the point, which `.5G` lacks.
    let bytes = parse_size::Config::new().with_binary().parse_size(format!("0{}", text.trim()));
    let bytes = bytes.ok().filter(|&bytes| bytes >= LEAST_MEMORY_BYTES);
    bytes.ok_or_else(|| format!("expected a size of {}M or more, like 512M or 4G", LEAST_MEMORY_BYTES >> 20))
}

// All that is needed to go on with a run.
#[derive(Clone, Serialize, Deserialize, clap::Args)]
pub(crate) struct TrainSettings {
    /// Save a checkpoint after this many steps, and after each stage [default: about twice a minute]
    #[arg(long, value_name = "STEPS", hide_short_help = true)]
    pub checkpoint_every: Option<NonZero<usize>>,
    #[command(flatten)]
    pub job: Job,
    #[arg(skip)]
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
    /// The number of processes that shared it; `None` for one.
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

/// The arguments of `scant train`. The word `train` is the first of them that is not a flag.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true)]
struct TypedCommand {
    _name: String,
    #[command(flatten)]
    settings: TrainSettings,
    #[command(flatten)]
    device: DeviceChoice,
    #[arg(short = 'o', long = "output")]
    _output: PathBuf,
    #[arg(long = "overwrite")]
    _overwrite: bool,
    #[arg(long = "json")]
    _json: bool,
    #[arg(short = 'q', long = "quiet")]
    _quiet: bool,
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
            let typed = TypedCommand::try_parse_from(self.arguments.iter().map(Word::get)).ok()?;
            Some(TrainSettings { device: typed.device, ..typed.settings })
        });
        let mut settings = settings
            .ok_or_else(|| Error::input("the run was started with flags that this scant lacks; upgrade scant"))?;
        settings.job.roles = settings.job.roles.with_defaults(&self.kept)?;
        Ok(settings)
    }

    /// Where the job's paths start: in the folder that it was typed in or, if the data is no longer there, the current one.
    pub(super) fn folder_of(&self, job: &Job) -> PathBuf {
        let folder = PathBuf::from(self.folder.get());
        let is_elsewhere = std::env::current_dir().is_ok_and(|current| current != folder);
        if is_elsewhere && (folder.join(&job.data).exists() || job.data == Path::new("-")) {
            folder
        } else {
            PathBuf::new()
        }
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
        let reading = Reading {
            folder: &self.folder_of(&job),
            largest_side: None,
            purpose: Purpose::Checking,
            space: None,
            progress,
        };
        job.load_like(&reading, schema)
    }
}

impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("scant")?;
        self.arguments.iter().try_for_each(|word| write!(f, " {}", word.get().display()))
    }
}
