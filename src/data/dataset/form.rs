//! How a table writes its rows, so that new ones can be appended to it.

#[derive(Clone, Debug)]
pub struct Form {
    pub columns: Vec<(String, NewCell)>,
    pub has_header: bool,
    /// `None` unless the table is delimited text.
    pub separator: Option<u8>,
    pub has_decimal_comma: bool,
}

/// What a new row has in one of the table's columns.
#[derive(Clone, Debug)]
pub enum NewCell {
    Input {
        /// The column's index in the schema.
        index: usize,
        /// The text before and after a number, such as its unit.
        around: [String; 2],
        /// The table's words for false and true.
        flags: [String; 2],
        /// The values that the table does not write as plain numbers, such as `030` and `16:30`.
        spellings: Vec<(f64, String)>,
    },
    /// A text that is the same in every row.
    Same(String),
    /// A serial number, like `run-007`.
    Serial {
        prefix: String,
        next: u64,
        digits: usize,
    },
    Blank,
}
