//! Choosing the kind of target, and what each kind supplies to read its labels.

use std::collections::HashSet;

use super::RawLabels;
use super::raw::{Meaning, RawLabel};

use crate::data::columns::Levels;
use crate::data::dataset::{Censored, Labels, Schema, Task, target_of};
use crate::data::io::Source;
use crate::data::strings::{Cell, NameIndex, Notation, Spellings, bracketed, quote};
use crate::notices::warning;
use crate::settings::{LABELS, TASK_CLASSIFICATION, TASK_REGRESSION};
use crate::{Error, Result};

/// Labels with up to this many different whole numbers may be classes just as well as measurements.
const FEW_VALUES: usize = 1_000;

/// The `task` that was asked for, or else the one that the labels suggest.
///
/// Whole numbers are usually measurements in a table, but for images and texts they are as often the numbers of
/// classes. With `needs_task` they are therefore refused unless a task is given.
pub fn choose_task(source: &Source, raw: &RawLabels, task: Option<Task>, needs_task: bool) -> Result<Task> {
    let mut numbers = Vec::new();
    let mut words = Vec::new();
    let mut levels = Levels::default();
    for label in raw.labels.iter().flatten() {
        if let Meaning::Number(value) = label.meaning {
            levels.add(value, label.text.len());
        }
    }
    for label in raw.labels.iter().flatten() {
        match label.meaning {
            Meaning::Number(value) => numbers.push(value + 0.0),
            // Beside a few levels, as in 1, 2, 3 and >3, a limit is the name of another level.
            Meaning::Censored(_) if levels.are_few() => words.push(label),
            Meaning::Censored(bound) => numbers.extend(bound),
            Meaning::Word => words.push(label),
            Meaning::Missing => {}
        }
    }
    if numbers.is_empty() && words.is_empty() {
        if !raw.failed().is_empty() {
            return source.refuse("every run has failed, so there is no number yet; add runs that gave one");
        }
        return source.refuse(format!("no example has a label; fill in some, or give labels with {LABELS}"));
    }
    let implied = || if are_lists(raw) { Some(Task::Tags) } else { raw.are_classes.then_some(Task::Classification) };
    if let Some(task) = task.or_else(implied) {
        return Ok(task);
    }
    let values = numbers.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    if let Some(word) = words.first() {
        // Words among numbers are refused if the labels look like measurements with mistakes in them. That is so if
        // most labels are numbers, or if the numbers vary more than the words, as when many rows say "unknown".
        let names = words.iter().map(|label| &label.text).collect::<HashSet<_>>().len();
        if numbers.len() > words.len() || values > names.max(2) {
            return Err(not_a_number(raw, word, &format!("correct it, leave it blank, or use {TASK_CLASSIFICATION}")));
        }
    }
    if !words.is_empty() || values <= 2 {
        Ok(Task::Classification)
    } else if needs_task && values <= FEW_VALUES && numbers.iter().all(|value| value.fract() == 0.0) {
        let problem = format!("the labels are {values} whole numbers, which may be classes or measurements");
        source.refuse(format!("{problem}; use {TASK_CLASSIFICATION} or {TASK_REGRESSION}"))
    } else {
        if let Some(value) = levels.twin() {
            warning!(
                "decimal_twins",
                format!("{source}: {value} and {value}0 are read as one number"),
                format!("for classes, use {TASK_CLASSIFICATION}")
            );
        }
        Ok(Task::Regression)
    }
}

/// The labels of training data.
pub(crate) struct ReadLabels {
    pub labels: Labels,
    pub classes: Option<Vec<String>>,
    pub censored: Censored,
}

/// The user's choices that bear on labels.
pub(crate) struct LabelOptions<'a> {
    pub notation: Notation,
    /// Whether `>50` is a limit, rather than 50.
    pub keeps_limits: bool,
    /// The schema of an earlier model of the same target.
    pub earlier: Option<&'a Schema>,
    /// The classes that the user has listed. They need no label.
    pub listed: &'a [String],
}

impl LabelOptions<'_> {
    /// The names of the classes: those that the labels spell, and the listed ones that no label has.
    pub(super) fn with_listed(&self, mut spellings: Spellings) -> Vec<String> {
        let of_labels = NameIndex::new(&Vec::from_iter(spellings.texts()));
        self.listed.iter().filter(|name| !of_labels.has_one_like(name)).for_each(|name| spellings.add(name));
        spellings.into_names("the labels", &self.notation)
    }
}

/// How a kind of target is read from labels as they are written. The marks for "no label" are gone by then.
pub(crate) trait ReadsLabels {
    fn for_training(&self, source: &Source, raw: &RawLabels, options: &LabelOptions) -> Result<ReadLabels>;

    /// The labels of data for a trained model, and those of them that are limits.
    fn for_model(&self, raw: &RawLabels, schema: &Schema) -> Result<(Labels, Censored)>;
}

impl Task {
    pub(in crate::data) fn reader(self) -> &'static dyn ReadsLabels {
        target_of!(self)
    }
}

pub fn for_model(mut raw: RawLabels, schema: &Schema) -> Result<(Labels, Censored)> {
    raw.find_failures(Some(schema.task()));
    raw.remove_marks(Some(schema.task()), Some(schema));
    schema.task().reader().for_model(&raw, schema)
}

pub(super) fn not_a_number(raw: &RawLabels, word: &RawLabel, remedy: &str) -> Error {
    Error::input(format!("{}: the label {} is not a number; {remedy}", raw.place(word), quote(&word.text)))
}

/// Whether the labels say by themselves that they are tags: some are lists in square brackets, as JSON, Parquet and
/// Python have them. Classes like `[0, 10]` and `[A]` are not meant.
pub fn are_lists(raw: &RawLabels) -> bool {
    let is_list = |text: &str| {
        let items = bracketed(text).filter(|_| text.starts_with('['));
        items.is_some_and(|items| {
            let are_numbers = items.iter().all(|item| Cell::is_number(item));
            if are_numbers { items.len() != 2 } else { text.contains(['"', '\'']) }
        })
    };
    raw.labels.iter().flatten().any(|label| is_list(&label.text))
}
