//! What a caller can say about a file.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::dataset::{Input, Resolution, Schema};
use crate::data::io::Source;

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A number.
    Regression,
    /// One of several classes.
    Classification,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Regression => "regression",
            Self::Classification => "classification",
        })
    }
}

impl FromStr for Task {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Regression, Self::Classification]
            .into_iter()
            .find(|task| task.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| "expected regression or classification".into())
    }
}

/// How many labels stay visible; written `100` or `1%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeepLabels {
    /// This many labels.
    Count(usize),
    /// This share of the labels, above 0 and up to 100.
    Percent(f64),
}

impl FromStr for KeepLabels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let keep = match text.trim().strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|&share| share > 0.0 && share <= 100.0).map(Self::Percent),
            None => text.trim().parse().ok().filter(|&count| count > 0).map(Self::Count),
        };
        keep.ok_or_else(|| "expected a count above 0, like 100, or a share up to 100%, like 1%".into())
    }
}

/// Hears how far the reading of images or texts has come.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(usize, usize) -> crate::Result<()> + Send + Sync>);

impl Progress {
    /// `listener` gets the number of examples done and their total. An error from it ends the reading.
    pub fn new(listener: impl Fn(usize, usize) -> crate::Result<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub(in crate::data) fn report(&self, done: usize, total: usize) -> crate::Result<()> {
        self.0(done, total)
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

/// What data is read for, which decides how many labels it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// At least two different labels.
    #[default]
    Training,
    /// The same, or none at all.
    Checking,
    /// Any number. A column that is constant in the labeled rows is kept: that is where labels are missing.
    Suggesting,
}

/// How [`load`](super::load()) reads training data.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The column to predict.
    pub target: Option<String>,
    /// The column of texts to learn from, in place of all other columns.
    pub text: Option<String>,
    /// Label files: tables with the columns `id` and `label`, or IDX or `.npy` files with one label per example.
    pub labels: Vec<Source>,
    /// Files or folders of further examples, appended in order. Their target column or folder names are not read.
    pub unlabeled: Vec<Source>,
    /// The column that names rows; without it they are numbered from 1.
    pub id: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The column whose values must each stay on one side of a split.
    pub group: Option<String>,
    /// The sheet to read, where the data is a workbook.
    pub sheet: Option<String>,
    /// Overrides the task that the labels suggest.
    pub task: Option<Task>,
    /// Hides all other labels.
    pub keep_labels: Option<KeepLabels>,
    /// Draws the labels that are kept.
    pub seed: u64,
    /// The size that images are stretched to. Without it, IDX images keep their own, and a folder's get their median.
    pub image_size: Option<Resolution>,
    /// Takes the place of an IDX file's own size and of that median, as for a pretrained encoder.
    pub usual_image_size: Option<Resolution>,
    /// Scales that median down to no more pixels than a square of this side; 64 by default.
    pub largest_side: Option<usize>,
    /// Hears how many images or texts have been read.
    pub progress: Option<Progress>,
    /// How many labels are needed.
    pub purpose: Purpose,
    /// Reads the columns or the image size of this model, and takes its task and roles where none are given.
    pub like: Option<Schema>,
}

impl ReadOptions {
    pub(in crate::data) fn model_input(&self) -> Option<&Input> {
        self.like.as_ref().map(|schema| &schema.input)
    }

    pub(in crate::data) fn wanted_task(&self) -> Option<Task> {
        self.task.or(self.like.as_ref().map(Schema::task))
    }
}

/// How a [`Reader`](super::Reader) reads data for a trained model.
#[derive(Clone, Debug, Default)]
pub struct ReaderOptions {
    /// Whether labels are read, and so required.
    pub with_labels: bool,
    /// Label files, as in [`ReadOptions::labels`].
    pub labels: Vec<Source>,
    /// The column of texts, for a model of texts. It defaults to the one that was trained on; for a model trained on
    /// files, to a column called `text`, or else to the only one besides `label`.
    pub text: Option<String>,
    /// The sheet to read, where the data is a workbook.
    pub sheet: Option<String>,
}
