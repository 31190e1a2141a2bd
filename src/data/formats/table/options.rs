//! What is known about a table before it is opened.

use crate::data::strings::Notation;

#[derive(Clone, Default)]
pub struct TableOptions {
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The user said that the first row is data.
    pub no_header: bool,
    /// The columns of the table that this one must match, if that had no header.
    pub numbered_like: Option<NumberedColumns>,
    /// Each line is one cell, whatever separators it holds.
    pub one_column: bool,
    pub notation: Notation,
    /// The columns that the user said hold categories.
    pub categories: Vec<String>,
    /// The columns of labels. A list of JSON or Parquet stays one cell there, where others get a column for each item.
    pub whole_lists: Vec<String>,
    /// A workbook stores 12% as 0.12. It is read as 12% in these columns, or in all columns if this is `None`.
    pub percent_columns: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
pub struct NumberedColumns {
    pub width: usize,
    pub target: Option<usize>,
}

impl TableOptions {
    /// Whether the first row is to be taken for data.
    pub fn lacks_header(&self) -> bool {
        self.no_header || self.numbered_like.is_some()
    }
}
