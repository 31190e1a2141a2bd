//! Rows as an Excel workbook with one sheet.

use std::io;
use std::path::Path;

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};
use serde_json::Value;

use crate::{Error, Result};

/// A sheet is held in memory until it is whole. This many cells are Excel's most rows, in eight columns.
const MOST_CELLS: usize = 8 << 20;

#[derive(Default)]
pub struct Sheet {
    cells: Worksheet,
    rows: u32,
}

impl Sheet {
    /// Text is stored as text, so a spreadsheet neither runs `=x` nor turns `007` into 7. A row that does not fit is
    /// refused, under the file's `name`.
    pub fn add(&mut self, row: &[Value], name: &Path) -> Result<()> {
        let refuse = |problem: &str| Error::input(format!("{}: {problem}; give -o a .csv file", name.display()));
        if (self.rows as usize + 1) * row.len() > MOST_CELLS {
            return Err(refuse(&format!("the table has over {MOST_CELLS} cells, the limit for a workbook")));
        }
        for (column, cell) in (0..=u16::MAX).zip(row) {
            let written = match (cell, cell.as_f64()) {
                (Value::Null, _) => continue,
                (Value::String(text), _) => self.cells.write_string(self.rows, column, text),
                (_, Some(number)) => self.cells.write_number(self.rows, column, number),
                (other, None) => self.cells.write_string(self.rows, column, other.to_string()),
            };
            written.map_err(|cause| match cause {
                XlsxError::RowColumnLimitError => refuse("a sheet has room for 1048576 rows of 16384 columns"),
                XlsxError::MaxStringLengthExceeded => refuse("a sheet's cell has room for 32767 characters"),
                cause => Error::write(name, cause),
            })?;
        }
        self.rows += 1;
        Ok(())
    }

    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        let mut workbook = Workbook::new();
        workbook.push_worksheet(self.cells);
        workbook.save_to_buffer().map_err(io::Error::other)
    }
}
