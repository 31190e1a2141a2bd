//! From labels as they were written to the labels that training may see. All kinds of data share these steps.

use super::ReadOptions;
use crate::Result;
use crate::data::dataset::{Censored, Dataset, Examples, Labels, Origin, Purpose, Schema, TableStyle, Task};
use crate::data::formats::Folder;
use crate::data::io::Source;
use crate::data::labels::{RawLabels, doubts, target};
use crate::data::strings::quote;
use crate::data::structure::{are_codes_of_classes, may_be_codes};
use crate::notices::note;
use crate::settings::{TASK, TASK_REGRESSION};

/// The labels that training may see.
pub struct VisibleLabels {
    pub labels: Labels,
    pub classes: Option<Vec<String>>,
    pub censored: Censored,
}

impl VisibleLabels {
    /// Whether they are numbers only by default, and so few whole ones that they may be the codes of classes.
    pub fn may_be_codes(&self, options: &ReadOptions) -> bool {
        let is_open = options.task.is_none() && options.like.is_none() && !options.labels_as_written;
        is_open && options.purpose != Purpose::Suggesting && self.censored.0.is_empty() && may_be_codes(&self.labels)
    }
}

/// Removes the marks for "no label". Gives the task, or `None` if there are no labels and the purpose needs none. With
/// `needs_task`, labels that are whole numbers are refused unless the options name the task.
pub fn task_of(source: &Source, raw: &mut RawLabels, options: &ReadOptions, needs_task: bool) -> Result<Option<Task>> {
    let wanted = options.task.or(options.like.as_ref().map(Schema::task));
    if !options.labels_as_written {
        raw.remove_marks(wanted, options.model_of_labels());
    }
    let has_task = options.purpose == Purpose::Training || !raw.is_blank();
    has_task.then(|| target::choose_task(source, raw, wanted, needs_task)).transpose()
}

/// `--keep-labels` hides labels here, before any column is pruned, so that hidden labels cannot influence which columns
/// are kept.
pub fn visible_labels(
    source: &Source,
    raw: &mut RawLabels,
    options: &ReadOptions,
    needs_task: bool,
) -> Result<VisibleLabels> {
    let mut visible = match task_of(source, raw, options, needs_task)? {
        None => {
            let labels = Labels::Values(vec![None; raw.labels.len()]);
            return Ok(VisibleLabels { labels, classes: None, censored: Censored::default() });
        }
        Some(Task::Regression) => {
            let (labels, censored) = target::to_values(raw, !options.labels_as_written)?;
            raw.check_units(options.model_of_labels().map(|schema| &schema.style.label_unit[..]))?;
            VisibleLabels { labels, classes: None, censored }
        }
        Some(Task::Classification) => {
            let (labels, classes) = target::to_named_classes(source, raw, &options.notation())?;
            VisibleLabels { labels, classes: Some(classes), censored: Censored::default() }
        }
    };
    if let Some(keep) = options.keep_labels {
        visible.labels.keep(keep, options.seed)?;
    }
    if visible.classes.is_none() && !visible.may_be_codes(options) {
        note_regression();
    }
    let only_label = match (&visible.labels, visible.classes.as_deref()) {
        (Labels::Values(values), _) => {
            let first = values.iter().flatten().next();
            first.filter(|&first| values.iter().flatten().all(|value| value == first)).map(f64::to_string)
        }
        (Labels::Classes(_), Some([only])) => Some(quote(only)),
        (Labels::Classes(_), _) => None,
    };
    if let Some(only) = only_label.filter(|_| options.purpose != Purpose::Suggesting) {
        return source.refuse(format!("every label is {only}; label examples with at least two different values"));
    }
    doubts::report_wild(raw, &visible.labels);
    Ok(visible)
}

/// Decides the task of a table whose labels [`may_be_codes`](VisibleLabels::may_be_codes), now that its columns are read.
pub fn settle_codes(source: &Source, mut raw: RawLabels, data: &mut Dataset, options: &ReadOptions) -> Result<()> {
    if !are_codes_of_classes(data) {
        note_regression();
        return Ok(());
    }
    note!(
        "task",
        "the target's numbers are taken for the codes of classes",
        format!("{TASK_REGRESSION} overrides this")
    );
    raw.remove_marks(Some(Task::Classification), None);
    data.unlabeled().into_iter().for_each(|hidden| raw.labels[hidden] = None);
    let (labels, classes) = target::to_named_classes(source, &raw, &options.notation())?;
    data.labels = labels;
    data.schema.classes = Some(classes);
    data.schema.style.label_marks = raw.marks;
    Ok(())
}

impl Origin {
    /// Records how the labels came about.
    pub(super) fn describe_labels(&mut self, raw: &RawLabels, classes: Option<&[String]>, options: &ReadOptions) {
        let is_inferred = options.task.is_none() && options.like.is_none() && !raw.are_classes;
        let all_differ = classes.is_some_and(|classes| classes.len() == raw.labels.iter().flatten().count());
        self.has_doubtful_classes = is_inferred && all_differ && raw.has_target_column;
        self.suggested = raw.are_suggested;
        self.written = raw.written.clone();
    }
}

/// The style of data with these labels, before that of its columns is added.
pub fn style_with_labels(raw: &RawLabels, options: &ReadOptions) -> TableStyle {
    match options.model_of_labels() {
        Some(_) => options.style(),
        None => TableStyle { label_unit: raw.unit().into(), label_marks: raw.marks.clone(), ..options.style() },
    }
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
    let mut origin = Origin { ids, unreadable, ..Origin::default() };
    if is_read.contains(&false) {
        origin = origin.select(&Vec::from_iter((0..is_read.len()).filter(|&i| is_read[i])));
    }
    raw.retain(is_read);
    let VisibleLabels { labels, classes, censored } = visible_labels(source, &mut raw, options, true)?;
    origin.describe_labels(&raw, classes.as_deref(), options);
    let mut data =
        Dataset { origin, censored, groups: raw.numbered_groups(), ..Dataset::new(examples, labels, classes)? };
    data.schema.style = style_with_labels(&raw, options);
    Ok(data)
}

fn note_regression() {
    note!("task", "task: regression, because the target holds numbers", format!("{TASK} overrides this"));
}
