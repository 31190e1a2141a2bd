//! Tells a table's rows of data from the rest.

use std::iter;
use std::sync::Arc;

use super::{Body, Record, Records, Table, TableName, delimited, json_lines};
use crate::data::strings::{Cell, is_any};
use crate::{Error, Result};

/// The last row that a sheet can have.
const SHEET_ROWS: u64 = 1 << 20;

/// The rows of data; with `report`, what is skipped is logged.
pub fn read(table: &Table, report: bool) -> Result<Records> {
    let (header, header_line, name) = (table.header.clone(), table.header_line, table.name.clone());
    let (width, is_delimited, texts) = (header.len(), table.separator().is_some(), table.texts);
    let only_texts = texts.is_some() && header.iter().filter(|name| !name.is_empty()).count() == 1;
    let records: Records = match &table.body {
        Body::JsonLines(text) => return json_lines::records(text, &header),
        Body::Delimited(text, separator) => delimited::records(text, *separator)?,
        Body::Sheet(rows) => sheet_records(Arc::clone(rows), only_texts),
    };
    if report && header_line > 1 {
        log::info!("{}: taken as the header", name.at(header_line));
    }
    let (mut first_blank, mut warned, table) = (None, !report, name.clone());
    let mut is_data = move |row: &Record| {
        let repeats_header = || header.iter().enumerate().all(|(i, name)| row.get(i) == name && !Cell::is_number(name));
        // A text may be empty or a dash, and have no label. A blank line lacks even the separators.
        let is_bare_text = texts.is_some() && row.filled().count() <= 1 && (row.cells.len() >= width || !is_delimited);
        let has_content = is_bare_text || only_texts || row.iter().any(|cell| cell.bytes().any(|byte| byte != b'-'));
        if row.line > header_line && !has_content && row.filled().next().is_none() {
            first_blank.get_or_insert(row.line);
        } else if let Some(line) = first_blank.filter(|_| has_content && !std::mem::replace(&mut warned, true)) {
            log::warn!("{}: this row and any other empty ones are skipped, and get no number", table.at(line));
        }
        row.line > header_line && has_content && (only_texts || !repeats_header())
    };
    let mut rows = records.filter(move |row| row.as_ref().map_or(true, &mut is_data)).peekable();
    let (mut total_is_a_value, mut warned) = (false, !report);
    Ok(Box::new(iter::from_fn(move || {
        let row = match rows.next()? {
            Ok(row) => row,
            error => return Some(error),
        };
        if row.filled().next().is_some_and(is_total) {
            if !total_is_a_value && row.line > header_line + 1 && rows.peek().is_none() {
                if texts.is_none_or(|column| row.get(column).is_empty()) {
                    if report {
                        log::warn!("{}: left out, because it is a row of totals", name.at(row.line));
                    }
                    return None;
                } else if report && !only_texts {
                    log::warn!("{}: read as a text; remove it if it is a row of totals", name.at(row.line));
                }
            }
            total_is_a_value = true;
        }
        let is_blank_text = row.filled().next().is_none();
        if is_blank_text && !std::mem::replace(&mut warned, true) {
            log::warn!("{}: this row and any other empty ones are read as empty texts", name.at(row.line));
        }
        Some(if is_delimited && !is_blank_text { check_width(row, width, &name) } else { Ok(row) })
    })))
}

/// A sheet does not store its empty rows; `with_gaps` puts back those between the others.
fn sheet_records(rows: Arc<[Record]>, with_gaps: bool) -> Records {
    Box::new((0..rows.len()).flat_map(move |i| {
        let gap = if with_gaps && i > 0 { rows[i - 1].line + 1..rows[i].line.min(SHEET_ROWS) } else { 0..0 };
        gap.map(|line| Record { line, ..Record::default() }).chain([rows[i].clone()]).map(Ok)
    }))
}

fn is_total(cell: &str) -> bool {
    is_any(cell.trim_end_matches(':'), &["total", "totals", "grand total", "sum", "summe", "gesamt"])
}

fn check_width(row: Record, width: usize, name: &TableName) -> Result<Record> {
    let cells = row.cells.len();
    let remedy = if cells < width {
        "complete or remove the row"
    } else if (width..cells).any(|column| !row.get(column).is_empty()) {
        "name every column, and put quotes around a cell that holds the separator"
    } else {
        return Ok(row);
    };
    Err(Error::input(format!(
        "{}: the header has {width} columns, but this row has {cells}; {remedy}",
        name.at(row.line)
    )))
}
