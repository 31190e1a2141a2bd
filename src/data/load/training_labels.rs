//! From labels as they were written to the labels that training may see. All kinds of data share these steps.

use super::ReadOptions;
use crate::Result;
use crate::data::dataset::{Dataset, Examples, Labels, Origin, Purpose, Schema, Task};
use crate::data::formats::Folder;
use crate::data::io::Source;
use crate::data::labels::{RawLabels, target};
use crate::data::strings::quote;

/// The task, or `None` if there are no labels and the purpose needs none. With `needs_task`, labels that are whole
/// numbers are refused unless the options name the task.
pub fn task_of(source: &Source, raw: &RawLabels, options: &ReadOptions, needs_task: bool) -> Result<Option<Task>> {
    let wanted = options.task.or(options.like.as_ref().map(Schema::task));
    let has_task = options.purpose == Purpose::Training || !raw.is_blank();
    has_task.then(|| target::choose_task(source, raw, wanted, needs_task)).transpose()
}

/// The labels that training may see, and the names of the classes. `--keep-labels` hides the others here, before any
/// column is pruned, so that hidden labels cannot influence which columns are kept.
pub fn visible_labels(
    source: &Source,
    raw: &RawLabels,
    options: &ReadOptions,
    needs_task: bool,
) -> Result<(Labels, Option<Vec<String>>)> {
    let Some(task) = task_of(source, raw, options, needs_task)? else {
        return Ok((Labels::Values(vec![None; raw.labels.len()]), None));
    };
    let (mut labels, classes) = target::for_training(source, raw, task)?;
    if let Some(keep) = options.keep_labels {
        labels.keep(keep, options.seed)?;
    }
    let only_label = match &labels {
        Labels::Values(values) => {
            let first = values.iter().flatten().next();
            first.filter(|&first| values.iter().flatten().all(|value| value == first)).map(f64::to_string)
        }
        Labels::Classes(_) => classes.as_ref().filter(|classes| classes.len() == 1).map(|classes| quote(&classes[0])),
    };
    if let Some(only) = only_label.filter(|_| options.purpose != Purpose::Suggesting) {
        return source.refuse(format!("every label is {only}; label examples with at least two different values"));
    }
    Ok((labels, classes))
}

/// Joins images or texts with their labels. The `examples` are those that could be read, whereas `raw`, `ids` and
/// `is_read` have an entry for every file, so the entries of the unreadable files in `folders` are dropped here.
pub fn label_examples<'a>(
    source: &Source,
    examples: Examples,
    mut raw: RawLabels,
    ids: Option<Vec<String>>,
    is_read: &[bool],
    folders: impl Iterator<Item = &'a Folder>,
    options: &ReadOptions,
) -> Result<Dataset> {
    let unreadable = folders.flat_map(|folder| folder.unreadable.skipped()).collect();
    let mut origin = Origin { ids, unreadable, suggested: raw.are_suggested, ..Origin::default() };
    if is_read.contains(&false) {
        origin = origin.select(&Vec::from_iter((0..is_read.len()).filter(|&i| is_read[i])));
    }
    raw.retain(is_read);
    let (labels, classes) = visible_labels(source, &raw, options, true)?;
    Ok(Dataset { origin, ..Dataset::new(examples, labels, classes)? })
}
