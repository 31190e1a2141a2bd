//! How the training table was written, as far as later files must be read in the same way.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A table's marks, units and lack of a header. All fields are empty for a plain table and for other kinds of data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableStyle {
    /// The user's own marks for a missing cell.
    pub missing: Vec<String>,
    /// The unit of each input column that had one.
    pub units: BTreeMap<String, String>,
    /// The labels' unit, or nothing.
    pub label_unit: String,
    /// The marks for "no label" that were found among the labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub label_marks: Vec<String>,
    /// How many columns the table had, if it had no header.
    pub headerless_width: Option<usize>,
}

impl TableStyle {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// The unit of an input column, or nothing.
    pub fn unit(&self, column: &str) -> &str {
        self.units.get(column).map_or("", String::as_str)
    }
}
