//! Turns labels as they are written into classes or values.

use std::collections::HashSet;

use super::raw::{Meaning, RawLabel};
use super::{RawLabels, doubts};
use crate::data::columns::Levels;
use crate::data::dataset::{Censored, Labels, Schema, Side, Task, UNKNOWN_CLASS};
use crate::data::io::{Source, limits};
use crate::data::strings::{Cell, NameIndex, Notation, Spellings, have_decimal_twins, quote};
use crate::notices::{note, warning};
use crate::settings::{LABELS, TASK_CLASSIFICATION, TASK_REGRESSION};
use crate::{Error, Result};

/// Labels with up to this many different whole numbers may be classes just as well as measurements.
const FEW_VALUES: usize = 1_000;

/// The `task` that was asked for, or else the one that the labels suggest.
///
/// Whole numbers are usually measurements in a table, but for images and texts they are as often the numbers of
/// classes. With `needs_task` they are therefore refused unless a task is given.
pub fn choose_task(source: &Source, raw: &RawLabels, task: Option<Task>, needs_task: bool) -> Result<Task> {
    let (mut numbers, mut words) = (Vec::new(), Vec::new());
    let mut levels = Levels::default();
    for label in raw.labels.iter().flatten() {
        if let Meaning::Number(value) = label.meaning {
            levels.add(value, label.text.len());
        }
    }
    for label in raw.labels.iter().flatten() {
        match label.meaning {
            Meaning::Number(value) => numbers.push(value + 0.0),
            // Beside a few levels, as in 1, 2, 3 and >3, it is the name of another.
            Meaning::Censored(_) if levels.are_few() => words.push(label),
            Meaning::Censored(bound) => numbers.extend(bound),
            Meaning::Word => words.push(label),
            Meaning::Missing => {}
        }
    }
    if numbers.is_empty() && words.is_empty() {
        return source.refuse(format!("no example has a label; fill in some, or give labels with {LABELS}"));
    }
    if let Some(task) = task.or(raw.are_classes.then_some(Task::Classification)) {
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

/// The labels of training data as classes, and the names of those.
pub fn to_named_classes(source: &Source, raw: &RawLabels, notation: &Notation) -> Result<(Labels, Vec<String>)> {
    let are_numbers =
        raw.labels.iter().flatten().all(|label| matches!(label.meaning, Meaning::Number(_) | Meaning::Missing));
    let mut spellings = Spellings::default();
    // Another file may write 1.1 as 1.10, so they are two classes only where one file has both.
    let texts_of = |list| raw.labels.iter().flatten().filter(move |label| label.list == list).map(|label| &*label.text);
    spellings.keeps_decimals = (0..raw.lists.len()).any(|list| have_decimal_twins(texts_of(list)));
    for label in raw.labels.iter().flatten().filter(|label| !are_numbers || label.meaning != Meaning::Missing) {
        spellings.add(&label.text);
    }
    if spellings.distinct() > limits::CLASSES {
        let problem = format!("{} classes are over the limit of {}", spellings.distinct(), limits::CLASSES);
        return source.refuse(format!("{problem}; check that the target is the right column"));
    }
    let classes = spellings.into_names("the labels", notation);
    note!("task", format!("task: classification, with {} classes", classes.len()));
    doubts::report_lists(&classes);
    Ok((to_classes(raw, &classes, are_numbers), classes))
}

/// The labels of data for a trained model, and those of them that are limits.
pub fn for_model(mut raw: RawLabels, schema: &Schema) -> Result<(Labels, Censored)> {
    raw.remove_marks(Some(schema.task()), Some(schema));
    match &schema.classes {
        Some(classes) => {
            Ok((to_classes(&raw, classes, classes.iter().all(|class| Cell::is_number(class))), Censored::default()))
        }
        None => raw.check_units(Some(&schema.style.label_unit)).and_then(|()| to_values(&raw, true)),
    }
}

/// The labels as numbers. With `keeps_limits`, a censored label is its limit, and is noted as such. Otherwise `<0.5` is an
/// ordinary 0.5, and `n.d.` is no label.
pub fn to_values(raw: &RawLabels, keeps_limits: bool) -> Result<(Labels, Censored)> {
    // What was not detected lies below all that was, and below any limit of detection that another label states.
    let stated = raw.labels.iter().flatten().filter_map(|label| match label.meaning {
        Meaning::Number(value) | Meaning::Censored(Some(value)) => Some(value),
        Meaning::Censored(None) | Meaning::Missing | Meaning::Word => None,
    });
    let detection_limit = stated.reduce(f64::min).filter(|_| keeps_limits);
    let (mut values, mut censored) = (vec![None; raw.labels.len()], Censored::default());
    for (example, label) in raw.labels.iter().enumerate().filter_map(|(i, label)| Some((i, label.as_ref()?))) {
        values[example] = match label.meaning {
            Meaning::Number(value) => Some(value),
            Meaning::Censored(limit) => limit.or(detection_limit),
            Meaning::Missing => None,
            Meaning::Word => return Err(not_a_number(raw, label, "correct it or leave it blank")),
        };
        if keeps_limits && values[example].is_some() && matches!(label.meaning, Meaning::Censored(_)) {
            censored.0.insert(example, if label.is_above() { Side::Above } else { Side::Below });
        }
    }
    doubts::report_qualified(raw, detection_limit);
    Ok((Labels::Values(values), censored))
}

/// Looks up each label's class. If the classes `are_numbers`, a mark like `NA` means that there is no label. Among
/// names it is a name like any other.
fn to_classes(raw: &RawLabels, classes: &[String], are_numbers: bool) -> Labels {
    let index = NameIndex::new(classes);
    let class = |label: &Option<RawLabel>| {
        let label = label.as_ref().filter(|label| !are_numbers || label.meaning != Meaning::Missing)?;
        Some(index.find(&label.text).map_or(UNKNOWN_CLASS, |class| class as u32))
    };
    Labels::Classes(raw.labels.iter().map(class).collect())
}

fn not_a_number(raw: &RawLabels, word: &RawLabel, remedy: &str) -> Error {
    Error::input(format!("{}: the label {} is not a number; {remedy}", raw.place(word), quote(&word.text)))
}
