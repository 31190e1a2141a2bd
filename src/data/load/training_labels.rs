//! From labels as they were written to the labels that training may see. All kinds of data share these steps.

use super::ReadOptions;
use crate::Result;
use crate::data::dataset::{Dataset, Examples, Labels, Origin, Purpose, Schema, TableStyle, Task};
use crate::data::formats::Folder;
use crate::data::io::Source;
use crate::data::labels::{RawLabels, doubts, target};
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
    let (mut labels, classes) = target::for_training(source, raw, task, options.as_first_release)?;
    if classes.is_none() && !options.as_first_release {
        raw.check_units(options.model_of_labels().map(|schema| &schema.style.label_unit[..]))?;
    }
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
    doubts::report_wild(raw, &labels);
    Ok((labels, classes))
}

impl Origin {
    /// Records how the labels came about.
    pub(super) fn describe_labels(&mut self, raw: &RawLabels, classes: Option<&[String]>, options: &ReadOptions) {
        let is_inferred = options.task.is_none() && options.like.is_none() && !raw.are_classes;
        let all_differ = classes.is_some_and(|classes| classes.len() == raw.labels.iter().flatten().count());
        self.has_doubtful_classes = is_inferred && all_differ && raw.has_target_column && !options.as_first_release;
        self.suggested = raw.are_suggested;
    }
}

/// The style of data with these labels, before that of its columns is added.
pub fn style_with_labels(raw: &RawLabels, options: &ReadOptions) -> TableStyle {
    match options.model_of_labels() {
        _ if options.as_first_release => TableStyle::default(),
        Some(_) => options.style(),
        None => TableStyle { label_unit: raw.unit().into(), ..options.style() },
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
    let (labels, classes) = visible_labels(source, &raw, options, true)?;
    origin.describe_labels(&raw, classes.as_deref(), options);
    let mut data = Dataset { origin, groups: raw.numbered_groups(), ..Dataset::new(examples, labels, classes)? };
    data.schema.style = style_with_labels(&raw, options);
    Ok(data)
}
