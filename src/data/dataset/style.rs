//! How the training table was written, as far as later files must be read in the same way.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// It is empty for a plain table, for other kinds of data, and in the models of the first release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableStyle {
    /// The user's own marks for a missing cell.
    pub missing: Vec<String>,
    /// The unit of each input column that had one.
    pub units: BTreeMap<String, String>,
    /// The labels' unit, or nothing.
    pub label_unit: String,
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

    /// Whether the first release would misread a file: it knew no marks, and read a workbook's 12% as 0.12.
    pub fn needs_format_2(&self) -> bool {
        !self.missing.is_empty() || self.units.values().chain([&self.label_unit]).any(|unit| unit == "%")
    }
}
