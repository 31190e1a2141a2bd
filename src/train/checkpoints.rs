//! Checkpoints: a run's progress, as a file. A recipe is deterministic, so resuming runs it again from the start, and
//! each piece of work that the checkpoint holds is read from there instead of being repeated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Ranks;
use crate::data::Dataset;
use crate::files::{note_data, write_bytes};
use crate::migrations::{self, CHECKPOINT_FORMAT, Kept, Unfinished};
use crate::model::container::{Container, Views, array_of, view_of};
use crate::nn::Arrays;
use crate::settings::OVERWRITE;
use crate::{Error, Result};

const FILE: Container = Container { key: "scant-checkpoint", name: "checkpoint", version: CHECKPOINT_FORMAT };
/// Starts the names of the entries of one of several targets.
const PART: &str = "target ";
const USUAL_INTERVAL: Duration = Duration::from_secs(30);
/// After a save, the run works for at least this many times as long as the save took before it saves again.
const WORK_PER_SAVE: u32 = 30;

/// The stored form of one piece of work, finished or under way: a JSON value and named arrays.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CheckpointEntry {
    facts: Value,
    #[serde(skip)]
    pub arrays: Arrays,
}

impl CheckpointEntry {
    pub fn new(facts: impl Serialize, arrays: Arrays) -> Self {
        Self { facts: json!(facts), arrays }
    }

    pub fn facts<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.facts).ok()
    }
}

/// A value that can be stored in a checkpoint.
pub(crate) trait Checkpointable: Sized {
    fn to_entry(&self) -> CheckpointEntry;
    fn from_entry(entry: CheckpointEntry) -> Option<Self>;
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    format_version: u32,
    /// The command that started the run, so that `resume` can repeat it.
    invocation: Value,
    /// Hashes of the data and of the options, once they are known.
    identity: [Option<u64>; 2],
    /// What the run keeps from the release that began it.
    kept: Kept,
    /// The part of a migration that waits for the run's data and options.
    migration: Option<Unfinished>,
    entries: BTreeMap<String, CheckpointEntry>,
}

/// The contents of a checkpoint file in memory, and when and where to write them.
struct Journal {
    path: PathBuf,
    contents: Contents,
    every: Option<usize>,
    /// Set on every rank but the leader, which alone writes the file.
    read_only: bool,
    next_save: Instant,
    /// How many entries the file holds; `None` until this run has written or opened it.
    saved_entries: Option<usize>,
}

/// Lets [`train`](crate::recipes::train) save its progress, and later resume to the same model, bit for bit. It saves
/// about twice a minute, and when its observer returns [`Error::Interrupted`]. The default saves nothing.
#[derive(Clone, Default)]
pub struct Checkpoints {
    journal: Option<Arc<Mutex<Journal>>>,
    /// Goes before the names of its entries, where several targets share the file.
    prefix: String,
}

impl Checkpoints {
    /// Checkpoints for a new run. The first save replaces any file at `path`.
    pub fn new(path: &Path) -> Self {
        Self::with_contents(path, Contents { format_version: FILE.version, ..Contents::default() }, None)
    }

    /// Opens a checkpoint file to resume the run that saved it. That run must get the same data and options again.
    pub fn open(path: &Path) -> Result<Self> {
        note_data(path);
        let contents = std::fs::read(path).map_err(|cause| cause.to_string()).and_then(|bytes| Contents::read(&bytes));
        let contents = contents.map_err(|cause| unreadable(path, cause))?;
        let saved_entries = Some(contents.entries.len());
        Ok(Self::with_contents(path, contents, saved_entries))
    }

    /// Saves after every `steps` steps and after each other piece of work, and not by the clock.
    pub fn every(self, steps: Option<usize>) -> Self {
        self.journal().iter_mut().for_each(|journal| journal.every = steps);
        self
    }

    fn with_contents(path: &Path, contents: Contents, saved_entries: Option<usize>) -> Self {
        let next_save = Instant::now() + USUAL_INTERVAL;
        let journal = Journal { path: path.into(), contents, every: None, read_only: false, next_save, saved_entries };
        Self { journal: Some(Arc::new(Mutex::new(journal))), prefix: String::new() }
    }

    fn journal(&self) -> Option<MutexGuard<'_, Journal>> {
        self.journal.as_ref().map(|journal| journal.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn writable(&self) -> Option<MutexGuard<'_, Journal>> {
        self.journal().filter(|journal| !journal.read_only)
    }

    /// Gives every rank the leader's checkpoints. The others get a read-only copy, so they need no access to its file.
    pub(crate) fn shared(&self, ranks: &Ranks) -> Result<Self> {
        let own = self.journal().filter(|_| ranks.share().ranks > 1).map(|journal| journal.contents.to_bytes());
        let bytes = ranks.broadcast_bytes(own.and_then(Result::ok).unwrap_or_default());
        if ranks.is_leader() {
            return Ok(self.clone());
        } else if bytes.is_empty() {
            return Ok(Self { journal: None, prefix: self.prefix.clone() });
        }
        let path = Path::new("of rank 0");
        let copy = Self::with_contents(path, Contents::read(&bytes).map_err(|cause| unreadable(path, cause))?, None);
        copy.journal().iter_mut().for_each(|journal| journal.read_only = true);
        Ok(Self { prefix: self.prefix.clone(), ..copy })
    }

    /// The part for one of several targets. Only the whole is [bound](Self::bind) to the data and the options.
    pub(crate) fn part(&self, index: usize) -> Self {
        Self { prefix: format!("{PART}{index}/"), ..self.clone() }
    }

    /// The checkpoints of a second piece of work on the same target, whose entries may have the same names.
    pub(crate) fn within(&self, name: &str) -> Self {
        Self { prefix: format!("{}{name}/", self.prefix), ..self.clone() }
    }

    pub(crate) fn is_part(&self) -> bool {
        self.prefix.starts_with(PART)
    }

    pub(crate) fn started_by(self, invocation: Value) -> Self {
        if let Some(mut journal) = self.journal() {
            journal.contents.invocation = invocation;
        }
        self
    }

    /// What this run keeps from the release that began it. That is nothing for a run that began in this release.
    pub(crate) fn kept(&self) -> Kept {
        self.journal().map_or_else(Kept::default, |journal| journal.contents.kept.clone())
    }

    /// Does the part of a migration that needs the run's `options` and its `data`, if that is still to do.
    pub(crate) fn finish_migration(&self, options: &Value, data: &Dataset) {
        let Some(mut journal) = self.journal() else { return };
        let Contents { kept, migration, entries, .. } = &mut journal.contents;
        if let Some(migration) = migration.take() {
            *kept = migration.finish(options, data, entries);
        }
    }

    pub(crate) fn invocation(&self) -> Value {
        self.journal().map_or(Value::Null, |journal| journal.contents.invocation.clone())
    }

    /// Whether a file has been saved that holds no work yet, so that resuming would start from the beginning.
    pub(crate) fn saved_no_work(&self) -> bool {
        self.journal().is_some_and(|journal| journal.saved_entries == Some(0))
    }

    /// Saves the hashes of a new run's data and options. In a resumed run, fails if they differ from the saved ones.
    pub(crate) fn bind(&self, identity: impl FnOnce() -> [u64; 2]) -> Result<()> {
        let Some(mut journal) = self.writable().filter(|_| !self.is_part()) else { return Ok(()) };
        let identity = identity();
        let what = match journal.contents.identity {
            [Some(data), _] if data != identity[0] => "the data or its labels have",
            [_, Some(options)] if options != identity[1] => "the options, or the model that it starts from, have",
            [Some(_), Some(_)] => return Ok(()),
            [None, _] | [_, None] => {
                journal.contents.identity = identity.map(Some);
                drop(journal);
                return self.save();
            }
        };
        let remedy = format!("put them back, or train again with {OVERWRITE}");
        Err(Error::input(format!("{what} changed since {} was written; {remedy}", journal.path.display())))
    }

    pub(crate) fn get<T: Checkpointable>(&self, name: &str) -> Result<Option<T>> {
        let Some(journal) = self.journal() else { return Ok(None) };
        let mismatch = || unreadable(&journal.path, FILE.damaged(format!("{name} does not fit")));
        let entry = journal.contents.entries.get(&format!("{}{name}", self.prefix));
        entry.map(|entry| T::from_entry(entry.clone()).ok_or_else(mismatch)).transpose()
    }

    /// Stores an entry for the next save. `make` is not called if there is no file to save to.
    pub(crate) fn put(&self, name: &str, make: impl FnOnce() -> Result<CheckpointEntry>) -> Result<()> {
        let Some(mut journal) = self.writable() else { return Ok(()) };
        journal.contents.entries.insert(format!("{}{name}", self.prefix), make()?);
        Ok(())
    }

    /// Runs `work` and stores its result, or returns the stored result in a resumed run. The entries under `name/`,
    /// which held the work's own progress, are then dropped.
    pub(crate) fn remember<T: Checkpointable>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(result) = self.get(name)? {
            return Ok(result);
        }
        let result = work()?;
        let prefix = format!("{}{name}/", self.prefix);
        if let Some(mut journal) = self.journal() {
            journal.contents.entries.retain(|key, _| !key.starts_with(&prefix));
        }
        self.put(name, || Ok(result.to_entry()))?;
        if self.is_due(None) {
            self.save()?;
        }
        Ok(result)
    }

    /// Whether a save is due after the training step `step` or, given `None`, after another piece of work.
    pub(super) fn is_due(&self, step: Option<usize>) -> bool {
        self.writable().is_some_and(|journal| match journal.every {
            Some(every) => step.is_none_or(|step| step.is_multiple_of(every)),
            None => Instant::now() >= journal.next_save,
        })
    }

    /// Writes the file. If that fails, the previous checkpoint is left intact.
    pub(crate) fn save(&self) -> Result<()> {
        let Some(mut journal) = self.writable() else { return Ok(()) };
        let started = Instant::now();
        let path = &journal.path;
        write_bytes(path, &journal.contents.to_bytes().map_err(|cause| Error::write(path, cause))?)?;
        journal.next_save = Instant::now() + USUAL_INTERVAL.max(started.elapsed() * WORK_PER_SAVE);
        journal.saved_entries = Some(journal.contents.entries.len());
        Ok(())
    }
}

impl Contents {
    fn to_bytes(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut views = Views::new();
        for (name, entry) in &self.entries {
            for (part, array) in &entry.arrays {
                views.insert(format!("{name}:{part}"), view_of(array)?);
            }
        }
        Ok(FILE.pack(serde_json::to_string(self)?, views)?)
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        let (description, views) = FILE.unpack(bytes)?;
        let description = serde_json::from_str(&description).map_err(|cause| FILE.damaged(cause))?;
        let shapes = Vec::from_iter(views.iter().map(|(name, view)| (name.as_str(), view.shape())));
        let description = migrations::checkpoint(description, &shapes);
        let mut contents: Self = serde_json::from_value(description).map_err(|cause| FILE.damaged(cause))?;
        for (key, view) in views {
            let owner = key.split_once(':').and_then(|(name, part)| Some((contents.entries.get_mut(name)?, part)));
            let ((entry, part), array) =
                owner.zip(array_of(&view)).ok_or_else(|| FILE.damaged(format!("unexpected tensor {key}")))?;
            entry.arrays.insert(part.into(), array);
        }
        Ok(contents)
    }
}

fn unreadable(path: &Path, cause: String) -> Error {
    Error::input(format!("cannot read the checkpoint {}: {cause}", path.display()))
}

impl std::fmt::Debug for Checkpoints {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Checkpoints").field(&self.journal().map(|journal| journal.path.clone())).finish()
    }
}
