//! One row of a table, and how a message says where that row is.

use std::fmt;
use std::sync::Arc;

use csv::StringRecord;

use crate::Result;
use crate::data::strings::trim;

/// One pass over a table's rows.
pub type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// One row.
#[derive(Clone, Default)]
pub struct Record {
    /// Where it starts in the file, counted from 1.
    pub line: u64,
    pub cells: StringRecord,
}

impl Record {
    /// A cell without the white space around it. It is blank past the end of the row.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", trim)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(trim)
    }

    /// The memory that its cells take.
    pub fn bytes(&self) -> usize {
        self.cells.as_slice().len() + size_of::<usize>() * self.cells.len()
    }

    /// The cells that are not blank.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|cell| !cell.is_empty())
    }
}

/// A table or a sheet, as messages name it.
#[derive(Clone)]
pub struct TableName {
    name: Arc<str>,
    /// What a position in it is called, such as "line" or "row".
    row_word: &'static str,
}

impl TableName {
    pub fn new(name: impl ToString, row_word: &'static str) -> Self {
        Self { name: name.to_string().into(), row_word }
    }

    /// Names one row in a message.
    pub fn at(&self, line: u64) -> String {
        format!("{}, {} {line}", self.name, self.row_word)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
