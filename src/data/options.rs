//! What a caller can say about a file.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Source;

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
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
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

/// How [`load`](super::load()) reads training data.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The column to predict.
    pub target: Option<String>,
    /// Label files: tables with the columns `id` and `label`, or IDX or `.npy` files with one label per example.
    pub labels: Vec<Source>,
    /// Files of further examples, appended in order. Their target column is not read.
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
}

/// How a [`Reader`](super::Reader) reads data for a trained model.
#[derive(Clone, Debug, Default)]
pub struct ReaderOptions {
    /// Whether labels are read, and so required.
    pub with_labels: bool,
    /// Label files, as in [`ReadOptions::labels`].
    pub labels: Vec<Source>,
    /// The sheet to read, where the data is a workbook.
    pub sheet: Option<String>,
}
