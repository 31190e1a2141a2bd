//! What a model knows about its data. Saved models hold these types as JSON, so their serialised names must never
//! change.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{TableStyle, Task};

const SECONDS_A_DAY: f64 = 86_400.0;

/// The inputs and the target of a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// What one example consists of.
    pub input: Input,
    /// The target column; `None` where all labels came from label files.
    pub target: Option<String>,
    /// The class names, sorted (numbers by value); `None` for regression.
    pub classes: Option<Vec<String>>,
    /// The classes that the user has listed, each with its description, which may be empty.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) descriptions: BTreeMap<String, String>,
    /// The task, where the presence of `classes` does not imply it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::data) task: Option<Task>,
    /// The column that names rows.
    pub id: Option<String>,
    /// The column of groups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The width of the `.npy` array that was trained on, with the columns that were left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array_width: Option<usize>,
    /// For images with more than 8 bits in a channel: the values that become 0 and 255.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pixel_range: Option<[f64; 2]>,
    /// Like `pixel_range`, for each channel that is read from a TIFF file of several channels. `None` is the full
    /// range. If the list is empty, only the first channel is read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) channel_ranges: Vec<Option<[f64; 2]>>,
    /// Whether a band of a TIFF file that is marked as opacity is left out if it is hardly anywhere opaque.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) doubts_alpha: bool,
    #[serde(default, skip_serializing_if = "TableStyle::is_plain")]
    pub(crate) style: TableStyle,
    /// The columns that new data may lack, as the model can do without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) optional_columns: Vec<String>,
}

impl Schema {
    /// A schema with no target, id or group column.
    pub fn new(input: Input, classes: Option<Vec<String>>) -> Self {
        Self {
            input,
            target: None,
            classes,
            descriptions: BTreeMap::new(),
            task: None,
            id: None,
            group: None,
            array_width: None,
            pixel_range: None,
            channel_ranges: Vec::new(),
            doubts_alpha: false,
            style: TableStyle::default(),
            optional_columns: Vec::new(),
        }
    }

    /// What is predicted.
    pub fn task(&self) -> Task {
        self.task.unwrap_or(Task::implied(self.classes.is_some()))
    }

    /// The names of the classes. The list is empty for regression.
    pub(crate) fn class_names(&self) -> &[String] {
        self.classes.as_deref().unwrap_or_default()
    }

    /// How many values a model gives for an example: one for each class, or one for a number.
    pub(crate) fn outputs(&self) -> usize {
        self.classes.as_ref().map_or(1, Vec::len)
    }
}

/// What one example consists of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// A row, with the columns that the model uses.
    Table(Vec<Column>),
    /// An image.
    Images(ImageSize),
    /// A text.
    Text {
        /// The column that held the texts; `None` where they were files.
        column: Option<String>,
    },
    /// A series of numbers, with one channel or more.
    Series(SeriesColumns),
    /// A sound. Its channels are mixed into one.
    Sounds {
        /// The samples in a second, which every file is converted to.
        sample_rate: u32,
    },
    /// A row with free text.
    Mixed {
        /// The columns of numbers, dates and categories. There may be none.
        columns: Vec<Column>,
        /// The names of the columns of texts.
        texts: Vec<String>,
    },
}

/// Where a table holds series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeriesColumns {
    /// The channels. Those of an array are named by their index.
    pub channels: Vec<Column>,
    /// The column that names each row's recording, in a long table.
    pub recording: Option<String>,
    /// The column of each row's step or time. Without it, the rows are in order, at even steps.
    pub order: Option<Column>,
    /// How far that column usually rises from one row to the next. A recording at another rate is converted to this one.
    pub step: Option<f64>,
}

/// A column that the model uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its header; in an array, its index counted from 0.
    pub name: String,
    /// What it holds.
    pub kind: ColumnKind,
}

impl Column {
    /// One of its values as text for people; `None` if it is missing.
    #[doc(hidden)]
    pub fn cell(&self, value: f64) -> Option<String> {
        match &self.kind {
            _ if value.is_nan() => None,
            ColumnKind::Category(levels) => levels.get(value as usize).cloned(),
            kind => Some(kind.show(value)),
        }
    }
}

/// Columns of numbers that are named by their index, as those of an array are.
pub fn numbered_columns(count: usize) -> Vec<Column> {
    (0..count).map(|i| Column { name: i.to_string(), kind: ColumnKind::Number }).collect()
}

/// What a column holds, and so what its values in [`Rows`](crate::data::Rows) mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ColumnKind {
    /// Numbers.
    Number,
    /// 0 or 1.
    Boolean,
    /// Seconds since 1970, in UTC.
    Date {
        /// Whether the training file put the day before the month, where it wrote dates like `31/01/2024`.
        /// It decides for a later file that gives no clue of its own.
        day_first: Option<bool>,
    },
    /// Indices into these names.
    Category(Vec<String>),
}

impl ColumnKind {
    pub(crate) fn is_date(&self) -> bool {
        matches!(self, Self::Date { .. })
    }

    /// A value of this kind, as text for people. A category shows as its index, so callers look its name up themselves.
    pub(crate) fn show(&self, value: f64) -> String {
        match self {
            Self::Date { .. } => {
                let moment = chrono::DateTime::from_timestamp(value as i64, 0).unwrap_or_default();
                let time = if value % 60.0 == 0.0 { "%H:%M" } else { "%H:%M:%S" };
                match value {
                    // A time of day without a date is read as one on the first day of 1970.
                    0.0..SECONDS_A_DAY => moment.format(time).to_string(),
                    _ if value % SECONDS_A_DAY == 0.0 => moment.date_naive().to_string(),
                    _ => format!("{} {}", moment.date_naive(), moment.format(time)),
                }
            }
            Self::Boolean => (value != 0.0).to_string(),
            Self::Number | Self::Category(_) => format!("{value:?}").trim_end_matches(".0").into(),
        }
    }
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageSize {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
    /// Values per pixel.
    pub channels: usize,
}

impl ImageSize {
    pub(in crate::data) fn bytes(self) -> usize {
        self.height * self.width * self.channels
    }
}

impl fmt::Display for ImageSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}", self.width, self.height, self.channels)
    }
}
