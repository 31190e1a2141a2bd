//! Whole numbers that nobody has named a task for may be the codes of classes. Only the columns of a table can tell.

use super::options::ReadOptions;
use crate::Result;
use crate::data::dataset::{Classes, Dataset, Purpose, Task};
use crate::data::io::Source;
use crate::data::labels::RawLabels;
use crate::data::labels::target::{ReadLabels, ReadsLabels};
use crate::data::structure::{are_codes_of_classes, may_be_codes};
use crate::notices::note;
use crate::settings::{TASK, TASK_REGRESSION};

impl ReadLabels {
    /// Whether the labels are numbers only by default, and are so few distinct whole numbers that they may be the codes
    /// of classes.
    pub(super) fn may_be_codes(&self, options: &ReadOptions) -> bool {
        let is_default = options.wanted_task().is_none() && !options.labels_as_written;
        is_default && options.purpose != Purpose::Suggesting && self.censored.0.is_empty() && may_be_codes(&self.labels)
    }
}

/// Says that the labels are taken for numbers, unless they may yet turn out to be codes.
pub fn note_numbers(task: Task, labels: &ReadLabels, options: &ReadOptions) {
    if task == Task::Regression && !labels.may_be_codes(options) {
        note_regression();
    }
}

fn note_regression() {
    note!("task", "task: regression, because the target holds numbers", format!("{TASK} overrides this"));
}

/// Decides the task of a table whose labels [`may_be_codes`](ReadLabels::may_be_codes), now that its columns are read.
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
    let ReadLabels { labels, classes, .. } = Classes.for_training(source, &raw, &options.label_options(&[]))?;
    data.labels = labels;
    data.schema.classes = classes;
    data.schema.style.label_marks = raw.marks;
    Ok(())
}
