//! The labels and the classes, and the rules for changing them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::classes::{Classes, Seat};
use crate::data::{
    Dataset, PageFile, Task, bracketed, join_tags, quote, says_failed, split_tags, tags_in, typed_number, unambiguous,
};
use crate::settings::OUTPUT;
use crate::{Error, Result};

/// How an example came to be labeled, or why it is not. The label file holds these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Picked {
    /// Its label came with the data.
    Given,
    Random,
    Model,
    /// It was one of a grid of guesses.
    Confirmed,
    /// The user looked for it.
    Searched,
    Skipped,
    /// The label that came with the data has been taken away.
    Removed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The name of a class, a number as text, or tags as [`label_of_tags`] joins them.
    pub label: Option<String>,
    pub picked: Picked,
}

/// A change to one example's label.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    pub example: usize,
    /// The label that the page last saw. If the stored label differs, another tab has changed it since.
    pub was: Option<String>,
    pub label: Option<String>,
    pub picked: Option<Picked>,
}

/// What the page can ask for. Classes go by name, because another tab may change their order.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    Label {
        changes: Vec<Change>,
    },
    ChooseTask {
        task: Task,
    },
    AddClass {
        name: String,
        seat: Option<Seat>,
    },
    RemoveClass {
        name: String,
    },
    RenameClass {
        name: String,
        to: String,
    },
    MergeClass {
        name: String,
        into: String,
    },
    /// The answer to labels that have vanished from the file: whether to put them back.
    SettleVanished {
        restore: bool,
    },
}

/// What the data itself says of the examples.
pub struct Given<'a> {
    pub data: &'a Dataset,
    /// The examples that no label file can name, ascending.
    pub unnameable: &'a [usize],
}

#[derive(Clone, Default)]
pub struct Ledger {
    /// `None` until the user has said whether the labels are classes, tags or numbers.
    pub task: Option<Task>,
    pub classes: Classes,
    pub entries: BTreeMap<usize, Entry>,
    /// The labels whose rows another program has taken out of the file. That program may have saved an older copy.
    pub vanished: BTreeMap<usize, Entry>,
}

impl Ledger {
    pub fn takes_numbers(&self) -> bool {
        self.task.is_some_and(Task::is_numeric)
    }

    pub fn takes_tags(&self) -> bool {
        self.task == Some(Task::Tags)
    }

    /// The class that a stored `label` names, or its tags.
    pub fn classes_in(&self, label: &str) -> Vec<String> {
        if self.takes_tags() { tags_in(label) } else { vec![label.into()] }
    }

    /// A label as the label file holds it. Tags are a JSON list there, which `train` knows for tags without being told.
    pub fn written_label(&self, example: usize) -> Option<String> {
        let label = self.label(example)?;
        Some(if self.takes_tags() { serde_json::Value::from(tags_in(label)).to_string() } else { label.into() })
    }

    /// Whether a stored `label` is this class, or has this tag.
    pub fn has_class(&self, label: &str, class: &str) -> bool {
        self.classes_in(label).iter().any(|own| own == class)
    }

    /// The examples that have this class or tag.
    fn examples_of(&self, class: &str) -> Vec<usize> {
        self.labels().filter(|it| self.has_class(it.1, class)).map(|it| it.0).collect()
    }

    pub fn label(&self, example: usize) -> Option<&str> {
        self.entries.get(&example)?.label.as_deref()
    }

    /// The labeled examples, each with its label and how it was picked.
    pub fn labels(&self) -> impl Iterator<Item = (usize, &str, Picked)> {
        self.entries.iter().filter_map(|(&example, entry)| Some((example, entry.label.as_deref()?, entry.picked)))
    }

    pub fn skipped(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().filter(|(_, entry)| entry.picked == Picked::Skipped).map(|(&example, _)| example)
    }

    /// Whether an example may be offered for labeling.
    pub fn is_open(&self, example: usize) -> bool {
        self.entries.get(&example).is_none_or(|entry| entry.picked == Picked::Removed)
    }

    /// The name under which this class is known. It is added if it is new.
    pub fn find_or_add_class(&mut self, name: &str, seat: Option<Seat>) -> Result<String> {
        self.task = Some(task_with_classes(self.task));
        self.classes.find_or_add(name, seat)
    }

    /// Returns the examples whose labels it has changed, or the position of a class that was to be added.
    /// After an error the ledger may be half changed.
    pub fn apply(&mut self, edit: Edit, given: &Given) -> Result<Vec<usize>> {
        let has_labels = self.labels().next().is_some();
        match edit {
            Edit::Label { changes } => return changes.into_iter().map(|change| self.change(change, given)).collect(),
            Edit::ChooseTask { task } if has_labels && self.task != Some(task) => {
                let remedy = format!("start again with another {OUTPUT}");
                return Err(Error::input(format!("there are labels of another kind already; {remedy}")));
            }
            Edit::ChooseTask { task } => self.task = Some(task),
            Edit::AddClass { .. } if has_labels && self.takes_numbers() => {
                return Err(Error::input("the labels are numbers, so there are no classes"));
            }
            Edit::AddClass { name, seat } => {
                return self.find_or_add_class(&name, seat).and_then(|it| Ok(vec![self.classes.position(&it)?]));
            }
            // The same edit may come twice, if the answer to the first was lost.
            Edit::RenameClass { name, to: other } | Edit::MergeClass { name, into: other }
                if self.classes.is_retired(&name) && self.classes.find(&other).is_some() => {}
            Edit::RemoveClass { name } if self.classes.is_retired(&name) => {}
            Edit::RemoveClass { name } if !self.examples_of(&name).is_empty() => {
                return Err(Error::input(format!("{} has labels; merge it into another class", quote(&name))));
            }
            Edit::RemoveClass { name } => _ = self.classes.remove(&name)?,
            Edit::RenameClass { name, to } => {
                let seat = self.classes.remove(&name)?;
                if let Some(twin) = self.classes.find(&to) {
                    return Err(Error::input(format!("there is a class {} already; merge the two", quote(twin))));
                }
                let to = self.classes.find_or_add(&to, Some(seat))?;
                return self.move_labels(&name, &to, given);
            }
            Edit::MergeClass { name, into } => {
                self.classes.remove(&name)?;
                self.classes.hand_out_keys();
                return self.classes.position(&into).and_then(|_| self.move_labels(&name, &into, given));
            }
            Edit::SettleVanished { restore } => {
                let mut vanished = std::mem::take(&mut self.vanished);
                vanished.retain(|&example, _| restore && self.label(example).is_none());
                self.restore(vanished.clone(), false)?;
                return Ok(vanished.into_keys().collect());
            }
        }
        Ok(Vec::new())
    }

    fn move_labels(&mut self, from: &str, to: &str, given: &Given) -> Result<Vec<usize>> {
        let moved = self.examples_of(from);
        for &example in &moved {
            given.require_nameable(example)?;
            let tags = self.label(example).filter(|_| self.takes_tags()).map(tags_in);
            let label = tags.map_or(to.into(), |tags| {
                label_of_tags(tags.into_iter().map(|tag| if tag == from { to.into() } else { tag }))
            });
            self.entries.entry(example).and_modify(|entry| entry.label = Some(label));
        }
        Ok(moved)
    }

    fn change(&mut self, Change { example, was, label, picked }: Change, given: &Given) -> Result<usize> {
        given.require_nameable(example)?;
        let has_decimal_comma = given.data.origin.has_decimal_comma();
        let label = label.map(|label| self.checked(label, has_decimal_comma)).transpose()?;
        let was = was.map(|was| self.checked(was.clone(), has_decimal_comma).unwrap_or(was));
        let id = quote(&given.data.origin.id(example));
        let now = self.label(example);
        // The same change may come twice, if the answer to the first was lost.
        if now != was.as_deref() && now != label.as_deref() {
            let state = now.map_or("has no label any more".into(), |now| format!("has been labeled {}", quote(now)));
            let problem = format!("{id} {state} in another tab or in the file, and stays so");
            return Err(Error::input(format!("{problem}; Review can change that")));
        }
        let is_given = given.data.label(example).is_some();
        let kept = self.entries.get(&example).filter(|entry| entry.label.is_some()).map(|entry| entry.picked);
        let picked = match (&label, picked) {
            (Some(_), Some(Picked::Skipped | Picked::Removed)) => {
                return Err(Error::input("a skipped or removed example cannot have a label"));
            }
            (Some(_), _) => kept.or(picked).or(Some(if is_given { Picked::Given } else { Picked::Searched })),
            (None, Some(Picked::Skipped)) => picked,
            (None, _) => is_given.then_some(Picked::Removed),
        };
        match picked {
            Some(picked) => self.entries.insert(example, Entry { label, picked }),
            None => self.entries.remove(&example),
        };
        Ok(example)
    }

    /// The label as it is stored. A number keeps its spelling unless that is ambiguous.
    fn checked(&self, label: String, has_decimal_comma: bool) -> Result<String> {
        match self.task.map(Task::is_numeric) {
            Some(false) if self.takes_tags() => {
                let tags = tags_in(&label);
                tags.iter().try_for_each(|tag| self.classes.position(tag).map(drop))?;
                Ok(label_of_tags(tags))
            }
            Some(false) => self.classes.position(&label).map(|_| label),
            Some(true) if says_failed(&label) => Ok(label.trim().into()),
            Some(true) => {
                let typed = label.trim_start();
                let number = without_limit(&label);
                let sign = &typed[..typed.len() - number.len()];
                let value = typed_number(number, has_decimal_comma).map_err(Error::Input)?;
                let is_plain = number.parse() == Ok(value) && !number.starts_with('+');
                Ok(sign.to_owned() + &if is_plain { unambiguous(number) } else { unambiguous(value) })
            }
            None => Err(Error::input("first say whether the labels are classes, tags or numbers")),
        }
    }

    /// Takes in entries from the data or from the label file, with any classes that are new.
    pub fn restore(
        &mut self,
        entries: impl IntoIterator<Item = (usize, Entry)>,
        has_decimal_comma: bool,
    ) -> Result<()> {
        let entries = Vec::from_iter(entries);
        let written = HashSet::<String>::from_iter(entries.iter().filter_map(|(_, entry)| entry.label.clone()));
        let mut stored_as = HashMap::<String, String>::new();
        for (example, Entry { label, picked }) in entries {
            if let Some(label) = label.as_ref().filter(|&label| !stored_as.contains_key(label)) {
                let respelled = self.classes.find_respelled(label).filter(|&class| !written.contains(class));
                let stored = match respelled {
                    _ if self.takes_numbers() => self.checked(label.clone(), has_decimal_comma)?,
                    _ if self.takes_tags() => {
                        let tags = split_tags(label, |cell| self.classes.find(cell).is_some());
                        label_of_tags(
                            tags.iter().map(|tag| self.find_or_add_class(tag, None)).collect::<Result<Vec<_>>>()?,
                        )
                    }
                    Some(class) => class.clone(),
                    None => self.find_or_add_class(label, None)?,
                };
                stored_as.insert(label.clone(), stored);
            }
            self.entries.insert(example, Entry { label: label.map(|label| stored_as[&label].clone()), picked });
        }
        Ok(())
    }
}

/// The task once there is a class. Tags stay tags.
pub fn task_with_classes(task: Option<Task>) -> Task {
    task.filter(|task| !task.is_numeric()).unwrap_or(Task::Classification)
}

/// The stored label of some tags. Their order does not matter, so equal sets give equal labels.
pub fn label_of_tags(tags: impl IntoIterator<Item = String>) -> String {
    join_tags(BTreeSet::from_iter(tags))
}

/// A number's label without the `<` or `>` that makes it a limit.
pub fn without_limit(label: &str) -> &str {
    let label = label.trim_start();
    label.strip_prefix(['<', '>']).unwrap_or(label)
}

impl Given<'_> {
    pub fn require_example(&self, example: usize) -> Result<()> {
        let is_known = example < self.data.examples.len();
        if is_known { Ok(()) } else { Err(Error::input(format!("there is no example {example}"))) }
    }

    fn require_nameable(&self, example: usize) -> Result<()> {
        self.require_example(example)?;
        if self.unnameable.binary_search(&example).is_ok() {
            let id = quote(&self.data.origin.id(example));
            let problem = format!("the id {id} is blank or shared, so no label file can name that example");
            return Err(Error::input(problem));
        }
        Ok(())
    }
}

/// Guesses the task of a label file whose companion file is lost. As in `train`, more than two different numbers are
/// measurements.
pub(super) fn likely_task(file: &PageFile) -> Task {
    let labels = HashSet::<&str>::from_iter(file.rows.iter().map(|row| row.label.as_str()).filter(|it| !it.is_empty()));
    let is_number =
        |label: &&str| says_failed(label) || typed_number(without_limit(label), file.has_decimal_comma).is_ok();
    if labels.iter().any(|label| label.starts_with("[\"") && bracketed(label).is_some()) {
        Task::Tags
    } else if labels.len() > 2 && labels.iter().all(is_number) {
        Task::Regression
    } else {
        Task::Classification
    }
}
