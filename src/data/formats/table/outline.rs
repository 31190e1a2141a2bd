//! The header of a table that an output is about to replace, and whether the user has filled in any of its cells.

use super::{Table, TableOptions};
use crate::data::io::Source;
use crate::{Result, notices};

pub struct TableOutline {
    pub header: Vec<String>,
    /// Whether any cell is filled in the columns that were asked about.
    pub is_filled_in: bool,
}

impl TableOutline {
    pub fn of(source: &Source, is_to_fill_in: impl Fn(&str) -> bool) -> Result<Self> {
        let read = || {
            let table = Table::open(source, &TableOptions::default(), &[])?;
            let columns = Vec::from_iter((0..table.header.len()).filter(|&it| is_to_fill_in(&table.header[it])));
            let mut is_filled_in = false;
            for row in table.rows()?.take_while(|_| !columns.is_empty()) {
                let row = row?;
                is_filled_in |= columns.iter().any(|&column| !row.get(column).is_empty());
            }
            Ok(Self { header: table.header, is_filled_in })
        };
        notices::collect(read).0
    }
}
