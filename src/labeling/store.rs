//! The label file.
//!
//! It is written whole for each change, so a crash or a full disk leaves the previous version intact. It is read again
//! before each write, so an edit that the user has made in another program is not lost.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::companion::Companion;
use super::ledger::{Entry, Given, Ledger, Picked, likely_task, task_with_classes};
use crate::data::{Dataset, Mention, PageFile, PageRow, Pick, Placement, Source, Task, exact_prefix};
use crate::files::{note_data, write_durably};
use crate::run::Job;
use crate::{Error, Result, notices};

pub struct Store {
    path: PathBuf,
    pub companion: Companion,
    /// The file as it was last read or written. It is empty if there was none.
    bytes: Vec<u8>,
    /// The rows whose examples are gone, and the user's own columns. Both are written back as they are.
    kept: PageFile,
    added_cells: HashMap<usize, Vec<String>>,
    /// Groups that came from a label file, which must be written to this file too.
    groups: BTreeMap<usize, String>,
    /// Each fingerprint that has been read or written, with the ids and the examples that it went with.
    known: HashMap<String, HashMap<String, usize>>,
    exact_prefix: Option<&'static str>,
}

impl Store {
    /// Gives the data's labels, overridden by the labels in the file at `path`.
    pub fn open(path: &Path, companion: Companion, data: &Dataset, job: &Job) -> Result<(Self, Ledger)> {
        let bytes = read(path)?.unwrap_or_default();
        let file = parse(path, &bytes)?;
        let placements = file.place_rows(&path.display().to_string(), data)?;
        data.origin.fingerprints(&[])?;

        let notes = &companion.notes;
        let has_labels = file.rows.iter().any(|row| !row.label.is_empty());
        let of_data = (!data.labeled().is_empty()).then(|| data.schema.task());
        let task = job.roles.task.or(notes.task.filter(|_| has_labels)).or(of_data).or(notes.task);
        let task = task.or_else(|| has_labels.then(|| likely_task(&file)));
        // Listed classes may have names like numbers.
        let task = if job.roles.classes.is_empty() { task } else { Some(task_with_classes(task)) };
        let classes = if task.is_some_and(Task::is_numeric) { Default::default() } else { notes.classes.clone() };
        let mut ledger = Ledger { task, classes, ..Ledger::default() };
        ledger.classes.hand_out_keys();

        let exact_prefix = exact_prefix(data, 0..data.examples.len(), !job.roles.ignore.is_empty());
        let mut store = Self {
            path: path.into(),
            companion,
            bytes,
            kept: PageFile::default(),
            added_cells: HashMap::new(),
            groups: BTreeMap::new(),
            known: HashMap::new(),
            exact_prefix,
        };
        store.take_in(file, placements, &mut ledger, data)?;
        Ok((store, ledger))
    }

    /// Sets the ledger's entries to the data's labels and the file's.
    fn take_in(
        &mut self,
        file: PageFile,
        placements: Vec<Placement>,
        ledger: &mut Ledger,
        data: &Dataset,
    ) -> Result<()> {
        let placed = || file.rows.iter().zip(placements.iter().copied());
        let entry = |(row, placement)| {
            if let Placement::At(example) = placement { Some((example, entry_of(row)?)) } else { None }
        };
        let in_file = Vec::from_iter(placed().filter_map(entry));
        let replaced = HashSet::<usize>::from_iter(in_file.iter().map(|it| it.0));
        let picked = |example: usize| match data.origin.pick(example) {
            Pick::Given => Picked::Given,
            Pick::Chosen => Picked::Model,
            Pick::Drawn => Picked::Random,
        };
        let given = data.answered().into_iter().filter(|example| !replaced.contains(example));
        let given = Vec::from_iter(
            given.map(|example| (example, Entry { label: data.written_label(example), picked: picked(example) })),
        );
        // The data's classes come in its own order.
        let labels = given.iter().chain(&in_file).filter_map(|it| it.1.label.as_ref());
        let used = HashSet::<String>::from_iter(labels.flat_map(|label| ledger.classes_in(label)));
        let has_classes = !ledger.takes_numbers();
        for class in data.schema.class_names().iter().filter(|class| has_classes && used.contains(*class)) {
            ledger.find_or_add_class(class, None)?;
        }
        ledger.entries.clear();
        ledger.restore(given, false)?;
        let in_this_file = |cause| Error::input(format!("{}: {cause}", self.path.display()));
        ledger.restore(in_file, file.has_decimal_comma).map_err(in_this_file)?;

        self.kept = PageFile { added_columns: file.added_columns.clone(), ..PageFile::default() };
        self.added_cells.clear();
        self.groups.clear();
        for (row, placement) in placed() {
            let (Placement::At(example) | Placement::Outdated(example)) = placement else {
                self.kept.rows.extend((!row.mention.copies_folder(&row.label)).then(|| row.clone()));
                continue;
            };
            if placement == Placement::At(example) {
                self.remember(&row.mention, example);
            }
            self.added_cells
                .extend(row.added_cells.iter().any(|it| !it.is_empty()).then(|| (example, row.added_cells.clone())));
            self.groups.extend((!row.group.is_empty()).then(|| (example, row.group.clone())));
        }
        if let Some(groups) = data.groups.as_ref().filter(|_| data.schema.group.is_none()) {
            self.groups = shared_groups(groups);
        }
        Ok(())
    }

    fn remember(&mut self, Mention { fingerprint, id, .. }: &Mention, example: usize) {
        if !fingerprint.is_empty() {
            self.known.entry(fingerprint.to_lowercase()).or_default().insert(id.clone(), example);
        }
    }

    /// The example of a fingerprint. Copies share a fingerprint, and are told apart by their ids.
    fn recall(&self, Mention { fingerprint, id, exact_id, .. }: &Mention) -> Option<usize> {
        let by_id = self.known.get(&fingerprint.to_lowercase())?;
        let id = exact_id.split_once(':').map_or(id.as_str(), |(_, id)| id);
        by_id.get(id).or(by_id.values().next().filter(|_| by_id.len() == 1)).copied()
    }

    /// The ledger that the file stands for, if another program has changed it. A file that has been deleted is written
    /// anew with the next change.
    pub fn read_changes(&mut self, ledger: &Ledger, data: &Dataset) -> Result<Option<Ledger>> {
        let Some(bytes) = read(&self.path)?.filter(|bytes| *bytes != self.bytes) else { return Ok(None) };
        let mut changed = ledger.clone();
        // The page polls, so the notes on the file would come again and again.
        let read = || {
            let file = parse(&self.path, &bytes)?;
            let placements = file.place_rows_again(data, |mention| self.recall(mention))?;
            changed.task =
                changed.task.or_else(|| file.rows.iter().any(|row| !row.label.is_empty()).then(|| likely_task(&file)));
            self.take_in(file, placements, &mut changed, data)
        };
        notices::collect(read).0?;
        for (&example, entry) in &ledger.entries {
            if entry.label.is_some() && !changed.entries.contains_key(&example) {
                changed.vanished.insert(example, entry.clone());
            }
        }
        self.bytes = bytes;
        Ok(Some(changed))
    }

    /// What the label file holds for this ledger.
    pub fn contents(&mut self, ledger: &Ledger, Given { data, unnameable }: &Given) -> Result<Vec<u8>> {
        let examples = ledger.entries.keys().chain(self.groups.keys()).chain(self.added_cells.keys()).copied();
        let examples = BTreeSet::from_iter(examples.filter(|example| unnameable.binary_search(example).is_err()));
        let row = |&example: &usize| {
            let id = data.origin.id(example);
            let exact_id = self.exact_prefix.map(|prefix| format!("{prefix}{id}")).unwrap_or_default();
            let picked = json!(ledger.entries.get(&example).map(|entry| entry.picked));
            PageRow {
                mention: Mention { id, exact_id, is_ours: true, ..Mention::default() },
                label: ledger.written_label(example).unwrap_or_default(),
                picked: picked.as_str().unwrap_or_default().into(),
                group: self.groups.get(&example).cloned().unwrap_or_default(),
                added_cells: self.added_cells.get(&example).cloned().unwrap_or_default(),
            }
        };
        let mut rows = Vec::from_iter(examples.iter().map(row));
        // A folder may hold a great many labeled files, so rows that only repeat a folder's name get no fingerprint,
        // which would mean reading each file.
        let is_copy =
            |row: &PageRow| data.has_files() && row.picked == "given" && row.mention.copies_folder(&row.label);
        let (hashed_rows, examples): (Vec<_>, Vec<_>) =
            rows.iter_mut().zip(examples).filter(|(row, _)| !is_copy(row)).unzip();
        let fingerprints = data.origin.fingerprints(&examples)?;
        for ((row, example), fingerprint) in hashed_rows.into_iter().zip(examples).zip(fingerprints) {
            row.mention.fingerprint = fingerprint;
            self.remember(&row.mention, example);
        }
        rows.extend(self.kept.rows.iter().cloned());
        PageFile { rows, added_columns: self.kept.added_columns.clone(), has_decimal_comma: false }.to_bytes()
    }

    pub fn save(&mut self, ledger: &Ledger, given: &Given) -> Result<()> {
        let bytes = self.contents(ledger, given)?;
        write_durably(&self.path, &bytes)?;
        self.bytes = bytes;
        let notes = &mut self.companion.notes;
        notes.task = ledger.task;
        notes.classes = ledger.classes.clone();
        notes.earlier.clear();
        self.companion.save();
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

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::input(format!("{} cannot be read: {}", path.display(), cause.kind()))),
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<PageFile> {
    note_data(path);
    if bytes.is_empty() {
        Ok(PageFile::default())
    } else {
        PageFile::read(&Source::memory(&path.display().to_string(), bytes.to_vec()))
    }
}

/// An example without a group counts as its own group, so only groups of two or more need rows in the file.
fn shared_groups(groups: &[u32]) -> BTreeMap<usize, String> {
    let mut sizes = HashMap::<u32, usize>::new();
    groups.iter().for_each(|&group| *sizes.entry(group).or_default() += 1);
    groups.iter().enumerate().filter(|(_, group)| sizes[group] > 1).map(|(i, group)| (i, group.to_string())).collect()
}

/// `None` for a row that says nothing of its example's label.
fn entry_of(row: &PageRow) -> Option<Entry> {
    let label = (!row.label.is_empty()).then(|| row.label.clone());
    let picked = match (&label, Picked::deserialize(json!(row.picked.to_lowercase())).ok()) {
        (None, None) => return None,
        (None, Some(Picked::Skipped)) => Picked::Skipped,
        (None, Some(_)) => Picked::Removed,
        (Some(_), None) => Picked::Given,
        (Some(_), Some(Picked::Skipped | Picked::Removed)) => Picked::Searched,
        (Some(_), Some(picked)) => picked,
    };
    Some(Entry { label, picked })
}
