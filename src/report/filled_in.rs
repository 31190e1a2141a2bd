//! Whether someone has worked on a table of suggestions, which must then not be replaced.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, Xlsx, open_workbook};
use serde_json::Value;

const LABEL: &str = "label";
const LABEL_COLUMN: usize = 1;

/// Whether this file exists, and is anything other than a table of suggestions with no label filled in.
pub(crate) fn holds_labels(path: &Path) -> bool {
    let is_blank = |delimiter| is_blank_text(path, delimiter);
    path.exists()
        && !(is_blank(b',') || is_blank(b'\t') || is_blank_json_lines(path) || is_blank_workbook(path) == Some(true))
}

fn is_blank_text(path: &Path, delimiter: u8) -> bool {
    let is_untouched = |(line, row): (usize, csv::Result<csv::StringRecord>)| {
        row.is_ok_and(|row| row.get(LABEL_COLUMN) == Some(if line == 0 { LABEL } else { "" }))
    };
    let reader = csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_path(path);
    reader.is_ok_and(|mut reader| reader.records().enumerate().all(is_untouched))
}

fn is_blank_json_lines(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| {
        let mut rows = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter::<Value>();
        rows.all(|row| row.is_ok_and(|row| row.get(LABEL).is_some_and(Value::is_null)))
    })
}

/// `None` unless it is a whole workbook of one sheet.
fn is_blank_workbook(path: &Path) -> Option<bool> {
    let mut book: Xlsx<_> = open_workbook(path).ok()?;
    let [sheet] = <[String; 1]>::try_from(book.sheet_names()).ok()?;
    let (mut cells, mut has_header) = (book.worksheet_cells_reader(&sheet).ok()?, false);
    while let Some(cell) = cells.next_cell().ok()? {
        match (cell.get_position(), cell.get_value()) {
            ((_, column), value) if column as usize != LABEL_COLUMN || *value == DataRef::Empty => {}
            ((0, _), DataRef::SharedString(LABEL)) => has_header = true,
            _ => return Some(false),
        }
    }
    Some(has_header)
}
