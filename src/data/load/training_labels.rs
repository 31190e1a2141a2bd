//! From labels as they were written to the labels that training may see. All kinds of data share these steps.

use super::ReadOptions;
use super::numbers::note_numbers;
use crate::Result;
use crate::data::dataset::{Censored, Dataset, Examples, Labels, Origin, Purpose, TableStyle, Task};
use crate::data::formats::{Folder, Format};
use crate::data::io::Source;
use crate::data::labels::target::ReadLabels;
use crate::data::labels::{RawLabels, doubts, target};
use crate::data::strings::quote;
use crate::settings::{CLASSES, TASK_REGRESSION};

/// Removes the marks for "no label". Gives the task, or `None` if there are no labels and the purpose needs none. With
/// `needs_task`, labels that are whole numbers are refused unless the options name the task.
pub fn task_of(source: &Source, raw: &mut RawLabels, options: &ReadOptions, needs_task: bool) -> Result<Option<Task>> {
    let wanted = options.wanted_task();
    raw.find_failures(wanted);
    if !options.labels_as_written {
        raw.remove_marks(wanted, options.model_of_labels());
    }
    let has_task = options.purpose == Purpose::Training || !raw.is_blank();
    // Taken as it is written, a list is the name of a class.
    let wanted = wanted.or((options.labels_as_written && target::are_lists(raw)).then_some(Task::Classification));
    has_task.then(|| target::choose_task(source, raw, wanted, needs_task)).transpose()
}

/// Reads the labels that training may see. `keep_labels` hides labels here, before any column is pruned, so that hidden
/// labels cannot influence which columns are kept.
pub fn visible_labels(
    source: &Source,
    raw: &mut RawLabels,
    options: &ReadOptions,
    needs_task: bool,
) -> Result<ReadLabels> {
    let listed = Vec::from_iter(options.listed_classes()?.into_iter().map(|(name, _)| name));
    if !listed.is_empty() && options.task.is_some_and(Task::is_numeric) {
        return source.refuse(format!("{CLASSES} and {TASK_REGRESSION} contradict each other; leave one out"));
    }
    raw.are_classes |= !listed.is_empty();
    let of_list = options.wanted_task().unwrap_or(Task::Classification);
    let needs_no_label = !listed.is_empty() && raw.is_blank();
    let task = if needs_no_label { Some(of_list) } else { task_of(source, raw, options, needs_task)? };
    let Some(task) = task else {
        return Ok(ReadLabels { labels: Labels::none(raw.labels.len()), classes: None, censored: Censored::default() });
    };
    let mut visible = task.reader().for_training(source, raw, &options.label_options(&listed))?;
    if let Some(keep) = options.keep_labels {
        visible.labels.keep(keep, options.seed)?;
    }
    note_numbers(task, &visible, options);
    let list = visible.labels.list();
    let labeled = visible.labels.indices(true);
    let are_alike = labeled.iter().all(|&i| list.bits(i) == list.bits(labeled[0]));
    let first = labeled.first().and_then(|&i| list.text(i, visible.classes.as_deref().unwrap_or_default()));
    let only_label = first.filter(|_| are_alike).map(|label| if task.is_numeric() { label } else { quote(&label) });
    if let Some(only) = only_label.filter(|_| options.purpose != Purpose::Suggesting && listed.len() < 2) {
        return source.refuse(format!("every label is {only}; label examples with at least two different values"));
    }
    doubts::report_wild(raw, &visible.labels);
    Ok(visible)
}

impl Origin {
    /// Records how the labels came about.
    pub(super) fn describe_labels(&mut self, raw: &RawLabels, classes: Option<&[String]>, options: &ReadOptions) {
        let is_inferred = options.task.is_none() && options.like.is_none() && !raw.are_classes;
        let all_differ = classes.is_some_and(|classes| classes.len() == raw.labels.iter().flatten().count());
        self.has_doubtful_classes = is_inferred && all_differ && raw.has_target_column;
        self.suggested = raw.are_suggested;
        self.picks = raw.picks.clone().into();
        self.failed = raw.failed();
        self.written = raw.written.clone();
    }
}

/// The style of data with these labels, before the style of its columns is added.
pub fn style_with_labels(raw: &RawLabels, options: &ReadOptions) -> TableStyle {
    match options.model_of_labels() {
        Some(_) => options.style(),
        None => TableStyle { label_unit: raw.unit().into(), label_marks: raw.marks.clone(), ..options.style() },
    }
}

/// Joins examples with their labels. The `examples` are those that could be read, whereas `raw`, `ids` and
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
    let mut origin = Origin {
        are_files: ids.is_some() && !matches!(Format::of(source)?, Format::Table(_)),
        ids,
        unreadable,
        ..Origin::default()
    };
    if is_read.contains(&false) {
        origin = origin.select(&Vec::from_iter((0..is_read.len()).filter(|&i| is_read[i])));
    }
    raw.retain(is_read);
    let ReadLabels { labels, classes, censored } = visible_labels(source, &mut raw, options, true)?;
    origin.describe_labels(&raw, classes.as_deref(), options);
    let mut data =
        Dataset { origin, censored, groups: raw.numbered_groups(), ..Dataset::new(examples, labels, classes)? };
    data.schema.style = style_with_labels(&raw, options);
    Ok(data)
}
