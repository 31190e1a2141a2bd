//! The options for reading data, for training and for prediction.

use std::fmt;
use std::sync::Arc;

use crate::data::dataset::{Input, KeepLabels, Purpose, Resolution, Schema, Task};
use crate::data::io::Source;

/// A callback that is told how far the reading of images or texts has come.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(usize, usize) -> crate::Result<()> + Send + Sync>);

impl Progress {
    /// `listener` gets the number of examples done and their total. An error from it ends the reading.
    pub fn new(listener: impl Fn(usize, usize) -> crate::Result<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

/// How [`load`](super::load()) reads training data.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The column to predict.
    pub target: Option<String>,
    /// The column of texts to learn from, or several like `A,B`, in place of all other columns.
    pub text: Option<String>,
    /// Label files: tables with the columns `id` and `label`, or lists with one label per example, which are IDX or
    /// `.npy` files or come from [`Source::labels`].
    pub labels: Vec<Source>,
    /// Files or folders of further examples, appended in order. Their target column or folder names are not read.
    pub unlabeled: Vec<Source>,
    /// The column that names rows; without it they are numbered from 1.
    pub id: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The column whose values must each stay on one side of a split. Without it, training looks for groups; `none`
    /// says that there are none.
    pub group: Option<String>,
    /// The column that orders the rows in time. Without it, training looks for an order; `none` says that there is
    /// none.
    pub order: Option<String>,
    /// The sheet to read, where the data is a workbook.
    pub sheet: Option<String>,
    /// Overrides the task that the labels suggest.
    pub task: Option<Task>,
    /// Hides all other labels.
    pub keep_labels: Option<KeepLabels>,
    /// The seed for choosing the labels that `keep_labels` keeps.
    pub seed: u64,
    /// The size that images are stretched to. Without it, IDX images keep their own, and a folder's get their median.
    pub image_size: Option<Resolution>,
    /// The size to use without `image_size`, in place of an IDX file's own size or a folder's median. A pretrained
    /// encoder sets it to the size that it expects.
    pub usual_image_size: Option<Resolution>,
    /// A folder's median size is scaled down to no more pixels than a square of this side has; 64 by default.
    pub largest_side: Option<usize>,
    /// A callback that is told how many images or texts have been read.
    pub progress: Option<Progress>,
    /// What the data is read for, which decides how many labels it needs.
    pub purpose: Purpose,
    /// The schema of an earlier model. The data is then read with that model's columns or image size. Its task and its
    /// target, id and group columns apply unless these options name others.
    pub like: Option<Schema>,
    /// The table has no header, and its columns are named `0`, `1`, and so on.
    pub no_header: bool,
    /// More marks for a missing cell or label, such as `-9999`. The schema keeps them, so they apply to later data too.
    pub missing: Vec<String>,
    /// Columns that hold categories, even if they look like numbers.
    pub categories: Vec<String>,
    /// The columns of ids and of labels in the label files. Two numbers mean that those files have no header.
    pub label_columns: Option<[String; 2]>,
    /// Tables with the columns `id` and `label`, whose labels replace any others. A blank one removes the label.
    pub corrections: Vec<Source>,
    /// Takes every label as it is written: `NA` and -1 are no marks for "no label", `>50` is 50, and whole numbers are
    /// numbers unless `task` says otherwise.
    pub labels_as_written: bool,
    /// Does without some of the repairs that `docs/data.md` lists, such as skipping subtotals and reading durations.
    pub basic_reading: bool,
    /// The sub-folders whose names are classes, or the one word `all` or `none`. By default all are, unless the label
    /// files show otherwise.
    pub folder_classes: Option<Vec<String>>,
    /// For a long table of series: the column that names each row's recording. `order` then names the column of steps,
    /// and the other numbers are channels.
    pub series: Option<String>,
    /// Classes or tags, which need no label. A pretrained encoder of texts learns from their names.
    pub classes: Vec<String>,
    /// A table of such classes, with the columns `class` and `description`.
    pub class_file: Option<Source>,
}

/// The value of the settings `group` and `order` that names no column.
const NONE: &str = "none";

impl ReadOptions {
    pub(super) fn group_column(&self) -> Option<&String> {
        self.group.as_ref().filter(|name| *name != NONE)
    }

    pub(super) fn order_column(&self) -> Option<&String> {
        self.order.as_ref().filter(|name| *name != NONE)
    }

    pub(super) fn has_no_groups(&self) -> bool {
        self.group.as_deref() == Some(NONE)
    }

    pub(super) fn has_no_order(&self) -> bool {
        self.order.as_deref() == Some(NONE)
    }

    pub(super) fn wanted_task(&self) -> Option<Task> {
        self.task.or(self.like.as_ref().map(Schema::task))
    }

    pub(super) fn model_input(&self) -> Option<&Input> {
        self.like.as_ref().map(|schema| &schema.input)
    }

    pub(super) fn report_progress(&self, done: usize, total: usize) -> crate::Result<()> {
        self.progress.as_ref().map_or(Ok(()), |Progress(listener)| listener(done, total))
    }
}

/// How a [`Reader`](super::Reader) reads data for a trained model.
#[derive(Clone, Debug, Default)]
pub struct ReaderOptions {
    /// Whether to read labels too. Data without any is then refused.
    pub with_labels: bool,
    /// Label files, as in [`ReadOptions::labels`].
    pub labels: Vec<Source>,
    /// The column of texts, for a model of texts. It defaults to the one that was trained on; for a model trained on
    /// files, to a column called `text`, or else to the only one besides `label`.
    pub text: Option<String>,
    /// The sheet to read, where the data is a workbook.
    pub sheet: Option<String>,
    /// The table has no header, and its columns are named `0`, `1`, and so on.
    pub no_header: bool,
    /// The columns of the label files, as in [`ReadOptions::label_columns`].
    pub label_columns: Option<[String; 2]>,
    /// The column that names each row's recording, for a model of series. It defaults to the one that was trained on.
    pub series: Option<String>,
}
