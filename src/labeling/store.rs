//! The label file, and a hidden file beside it.
//!
//! The label file is written whole for each change, so a crash or a full disk leaves the last whole one. The hidden file
//! is the lock, and holds only what may be lost: the order of the classes, those without a label, and which data it was.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ledger::{Entry, Given, Ledger, Picked, without_limit};
use crate::data::{Dataset, Examples, Listing, PageRow, Source, Task};
use crate::data::{exact_prefix, page_file_bytes, read_page_file, typed_number};
use crate::files::write_durably;
use crate::run::Job;
use crate::{Error, Result};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    task: Option<Task>,
    classes: Vec<String>,
    /// Where ids are row numbers: the data's file name, how many examples it had, and their fingerprint.
    numbered: Option<(String, usize, u64)>,
}

pub struct Store {
    path: PathBuf,
    hidden: File,
    notes: Notes,
    /// Groups that came from a label file, which this one must pass on.
    pub groups: BTreeMap<usize, String>,
    exact_prefix: Option<&'static str>,
}

impl Store {
    /// Locks the file at `path`, and gives the data's labels with those of the file in their place.
    pub fn open(path: &Path, listing: &Listing, job: &Job) -> Result<(Self, Ledger)> {
        let (data, mut hidden, mut stored) = (&listing.data, lock(path)?, String::new());
        let notes = hidden.read_to_string(&mut stored).ok().filter(|_| path.exists());
        let notes: Notes = notes.and_then(|_| serde_json::from_str(&stored).ok()).unwrap_or_default();
        let rows = if path.exists() { read_page_file(&Source::path(path), data)? } else { Vec::new() };
        let name = job.data.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !rows.is_empty() {
            check_same_data(path, listing, &name, &notes)?;
        }
        let has_labels = rows.iter().any(|row| !row.label.is_empty());
        let of_data = (!data.labeled().is_empty()).then(|| data.schema.task());
        let task = job.roles.task.or(notes.task.filter(|_| has_labels)).or(of_data).or(notes.task);
        let task = task.or_else(|| has_labels.then(|| likely_task(&rows)));
        let mut ledger = Ledger { task, ..Ledger::default() };
        if task != Some(Task::Regression) {
            notes.classes.iter().try_for_each(|class| ledger.find_or_add_class(class).map(drop))?;
        }
        let in_file = Vec::from_iter(rows.iter().filter_map(|row| Some((row.example, entry_of(row)?))));
        let replaced = HashSet::<usize>::from_iter(in_file.iter().map(|it| it.0));
        let picked = if data.origin.suggested { Picked::Model } else { Picked::Given };
        let given = data.labeled().into_iter().filter(|example| !replaced.contains(example));
        let given =
            Vec::from_iter(given.map(|example| (example, Entry { label: data.written_label(example), picked })));
        // The data's classes may differ in letter case alone, so they are taken as they are.
        let used = HashSet::<&String>::from_iter(given.iter().chain(&in_file).filter_map(|it| it.1.label.as_ref()));
        let new = data.schema.classes.iter().flatten().filter(|it| used.contains(it) && !ledger.classes.contains(it));
        ledger.classes.extend(Vec::from_iter(new.filter(|_| task != Some(Task::Regression)).cloned()));
        ledger.restore(given)?;
        ledger.restore(in_file).map_err(|cause| Error::input(format!("{}: {cause}", path.display())))?;

        let groups = match data.groups.as_ref().filter(|_| data.schema.group.is_none()) {
            Some(groups) => shared_groups(groups),
            None => rows.into_iter().filter(|row| !row.group.is_empty()).map(|row| (row.example, row.group)).collect(),
        };
        let count = data.examples.len();
        let numbered = data.origin.ids.is_none().then(|| (name, count, listing.fingerprint(count)));
        let exact_prefix = exact_prefix(data, 0..count, !job.roles.ignore.is_empty());
        Ok((Self { path: path.into(), hidden, notes: Notes { numbered, ..notes }, groups, exact_prefix }, ledger))
    }

    /// What the label file holds for this ledger.
    pub fn contents(&self, ledger: &Ledger, Given { data, unnameable, .. }: &Given) -> Result<Vec<u8>> {
        let only_grouped = self.groups.keys().filter(|example| !ledger.entries.contains_key(example));
        let examples = ledger.entries.keys().chain(only_grouped).filter(|it| unnameable.binary_search(it).is_err());
        let row = |&example: &usize| PageRow {
            example,
            label: ledger.label(example).unwrap_or_default().into(),
            picked: json!(ledger.entries.get(&example).map(|entry| entry.picked)).as_str().unwrap_or_default().into(),
            group: self.groups.get(&example).cloned().unwrap_or_default(),
        };
        page_file_bytes(&Vec::from_iter(examples.map(row)), data, self.exact_prefix)
    }

    pub fn save(&mut self, ledger: &Ledger, given: &Given) -> Result<()> {
        write_durably(&self.path, &self.contents(ledger, given)?)?;
        (self.notes.task, self.notes.classes) = (ledger.task, ledger.classes.clone());
        let notes = json!(self.notes).to_string();
        let written = self.hidden.rewind().and_then(|()| self.hidden.write_all(notes.as_bytes()));
        // The labels are saved, and the next change tries these notes again.
        drop(written.and_then(|()| self.hidden.set_len(notes.len() as u64)));
        Ok(())
    }

    /// Each example's group, from the data or from the label file.
    pub fn group_numbers(&self, data: &Dataset) -> BTreeMap<usize, u32> {
        match &data.groups {
            Some(groups) => groups.iter().copied().enumerate().collect(),
            None => self.groups.iter().map(|(&example, name)| (example, crc32fast::hash(name.as_bytes()))).collect(),
        }
    }
}

/// An example without a group is one of its own, so only those that share theirs need a row in the file.
fn shared_groups(groups: &[u32]) -> BTreeMap<usize, String> {
    let mut sizes = HashMap::<u32, usize>::new();
    groups.iter().for_each(|&group| *sizes.entry(group).or_default() += 1);
    groups.iter().enumerate().filter(|(_, group)| sizes[group] > 1).map(|(i, group)| (i, group.to_string())).collect()
}

fn lock(path: &Path) -> Result<File> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut options = File::options();
    let file = options.read(true).write(true).create(true).open(path.with_file_name(format!(".{name}.scant")));
    let file = file.map_err(|cause| Error::write(path, cause.kind()))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            let remedy = "open its page in another tab, stop it, or choose another -o";
            return Err(Error::input(format!("another `scant label` is writing {}; {remedy}", path.display())));
        }
        Err(TryLockError::Error(cause)) => {
            log::warn!("{} cannot be locked against other programs: {cause}", path.display())
        }
    }
    Ok(file)
}

/// Row numbers fit any data, so nothing else would notice if the labels were of other rows.
fn check_same_data(path: &Path, listing: &Listing, name: &str, notes: &Notes) -> Result<()> {
    let Some((earlier, count, fingerprint)) = &notes.numbered else { return Ok(()) };
    if listing.data.origin.ids.is_some() || listing.fingerprint(*count) == *fingerprint {
        return Ok(());
    } else if earlier != name {
        return Err(Error::input(format!("{} holds the labels of {earlier}; give -o another name", path.display())));
    }
    let unit = if let Examples::Images(_) = listing.data.examples { "images" } else { "rows" };
    log::warn!(
        "{name} or its flags have changed since {} was saved, which names {unit} by their numbers; if any were inserted, \
         removed or sorted, the labels are now of the wrong ones",
        path.display()
    );
    Ok(())
}

/// `None` for a row that says nothing of its example's label.
fn entry_of(row: &PageRow) -> Option<Entry> {
    let picked = Picked::deserialize(json!(row.picked.to_lowercase())).ok();
    match (row.label.is_empty(), picked) {
        (true, None) => None,
        (true, Some(Picked::Skipped)) => Some(Entry { label: None, picked: Picked::Skipped }),
        (true, Some(_)) => Some(Entry { label: None, picked: Picked::Removed }),
        (false, None) => Some(Entry { label: Some(row.label.clone()), picked: Picked::Given }),
        (false, Some(Picked::Skipped | Picked::Removed)) => {
            Some(Entry { label: Some(row.label.clone()), picked: Picked::Searched })
        }
        (false, Some(picked)) => Some(Entry { label: Some(row.label.clone()), picked }),
    }
}

/// For a file that has lost its notes. As in `train`, more than two different numbers are measurements.
fn likely_task(rows: &[PageRow]) -> Task {
    let labels = HashSet::<&str>::from_iter(rows.iter().map(|row| row.label.as_str()).filter(|it| !it.is_empty()));
    let are_numbers = labels.len() > 2 && labels.iter().all(|label| typed_number(without_limit(label)).is_ok());
    if are_numbers { Task::Regression } else { Task::Classification }
}
