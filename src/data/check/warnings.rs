//! The findings of `check` that training repeats, because they make its score or its model wrong.

use std::collections::{HashMap, HashSet};

use super::columns::leaks;
use crate::data::dataset::{Content, Dataset};
use crate::data::strings::{list, quote};
use crate::notices::{command, warning};
use crate::settings::{IGNORE, TASK};
use crate::{Error, Result};

const MOST_NAMED: usize = 3;

/// Warns of leaks, of equal examples with different classes, and of labeled texts that are empty.
///
/// A target column in which no class occurs twice is refused. It is likelier to hold names, or numbers in an unknown
/// notation.
pub fn check_before_training(data: &Dataset) -> Result<()> {
    let labeled = &data.labeled();
    let mut seen = HashSet::new();
    let mut classes = labeled.iter().filter_map(|&i| data.labels.classes(i)).flatten();
    if !data.labels.list().are_ordered() && !labeled.is_empty() && classes.all(|class| seen.insert(class)) {
        let example = quote(&labeled.first().and_then(|&i| data.label(i)).unwrap_or_default());
        let problem = format!("no class occurs twice among the {} labels, such as {example}", labeled.len());
        if data.origin.has_doubtful_classes {
            return Err(Error::input(format!("{problem}; check the target, or say what it holds with {TASK}")));
        }
        warning!("nothing_to_score", format!("{problem}, so nothing can be scored"), "label more examples of each");
    }
    // Reading has already warned of the columns that all but equal the target.
    for leak in leaks(data, labeled, false).iter().take(MOST_NAMED) {
        let finding =
            format!("column {} alone explains {:.0}% of the target", quote(&leak.column), 100.0 * leak.explained);
        warning!("leaking_column", finding, format!("if it is unknown when you predict, leave it out with {IGNORE}"));
    }
    // Table rows can be equal by chance in the few columns that were recorded, and still differ in their class.
    if !data.examples.field().repeats_by_chance() {
        let mut first_with = HashMap::new();
        let pairs = labeled.iter().map(|&i| [*first_with.entry(data.examples.fingerprint(i)).or_insert(i), i]);
        let conflicts =
            Vec::from_iter(pairs.filter(|&[first, i]| data.labels.classes(first) != data.labels.classes(i)));
        if let Some(pair) = conflicts.first() {
            let ids = list(&pair.map(|i| data.origin.id(i)));
            let count = conflicts.len();
            warning!(
                "conflicting_labels",
                format!("the examples {ids} are equal but differ in their class"),
                format!("`{}` lists all {count} conflicts", command("check"))
            );
        }
    }
    let empty = Vec::from_iter(labeled.iter().filter(|&&i| is_empty_text(data, i)).map(|&i| data.origin.id(i)));
    if !empty.is_empty() {
        warning!("empty_texts", format!("these examples have a label but no text: {}", list(&empty)));
    }
    Ok(())
}

pub(super) fn is_empty_text(data: &Dataset, i: usize) -> bool {
    matches!(data.content(i), Content::Text(text) if text.is_empty())
}
