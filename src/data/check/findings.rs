//! What `check` reports. `scant check --json` prints these types, so their field names must not change.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::data::dataset::{ImageSize, Skipped, Task};

/// What [`check`](super::check()) finds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// `table`, `images` or `texts`.
    pub kind: &'static str,
    /// How many examples have a label.
    pub labeled: usize,
    /// How many examples have no label.
    pub unlabeled: usize,
    /// What would be predicted; `None` if there are no labels.
    pub task: Option<Task>,
    /// How many labels each class has.
    pub classes: BTreeMap<String, usize>,
    /// The smallest and the largest label, if the labels are numbers.
    pub range: Option<[f64; 2]>,
    /// The size that images are brought to; training on a small device may reduce it.
    pub image_size: Option<ImageSize>,
    /// How many texts are empty.
    pub empty_texts: usize,
    /// A table's columns.
    pub columns: Vec<ColumnReport>,
    /// The files that cannot be read.
    pub unreadable: Vec<Skipped>,
    /// Each set of equal examples.
    pub duplicates: Vec<Copies>,
    /// The sets of equal examples whose labels differ.
    pub conflicts: Vec<Copies>,
    /// Each set of examples that are nearly equal, such as altered copies of one picture.
    pub near_copies: Vec<Copies>,
    /// The columns that give the target away.
    pub leaks: Vec<Leak>,
    /// How many examples have an id that is blank or shared, and so cannot be named in a label file.
    pub ambiguous_ids: usize,
    /// What the test data has in common with the training data.
    pub test: Option<Overlap>,
}

/// What a column is used for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its header.
    pub name: String,
    /// `target`, `id`, `group`, `text`, `input`, `ignored` or `left out`.
    pub role: &'static str,
    /// For an input: `number`, `boolean`, `date` or `category`.
    #[serde(rename = "type")]
    pub kind: Option<&'static str>,
    /// For an input: how many of its cells are missing.
    pub missing: Option<usize>,
    /// An input's range or categories, or why a column was left out.
    pub note: String,
}

/// Examples whose inputs are equal, or nearly so.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Copies {
    /// Their ids.
    pub ids: Vec<String>,
    /// The label of each example.
    pub labels: Vec<Option<String>>,
}

/// A column that predicts the target by itself.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Leak {
    /// Its header.
    pub column: String,
    /// The share of the target's variation that it explains.
    pub explained: f64,
}

/// The test examples that are in the training data too.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// How many test examples can be read.
    pub n: usize,
    /// The ids of the test examples that equal a labeled example.
    pub labeled: Vec<String>,
    /// The ids of the test examples that equal only unlabeled examples.
    pub unlabeled: Vec<String>,
    /// The test files that cannot be read.
    pub unreadable: Vec<String>,
}
