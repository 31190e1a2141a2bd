//! Goes through a table's rows of data, skipping the rows that are only layout.

use std::iter;
use std::sync::Arc;

use super::parquet::UNSUPPORTED;
use super::summary::{self, Verdict};
use super::{Body, Record, Records, Table, delimited, fasttext, json_lines, subtotals};
use crate::data::formats::memory;
use crate::data::strings::{Cell, is_any, list};
use crate::notices::{Notice, note, warning};
use crate::{Error, Result};

/// The last row that a sheet can have.
const SHEET_ROWS: u64 = 1 << 20;

impl Table {
    /// The rows of data. Empty rows, rows of dashes, repeats of the header, subtotals and a summary at the end are left
    /// out.
    pub fn rows(&self) -> Result<Records> {
        data_rows(self, false)
    }

    /// The same rows as [`Table::rows`], but what is left out is logged. Only the first pass over a table uses this,
    /// so that each note appears once.
    pub fn first_pass(&self) -> Result<Records> {
        data_rows(self, true)
    }

    /// The cells of the named column, one for each row of data. They are all blank if there is no such column.
    pub fn cells(&self, column: &str) -> Result<Vec<String>> {
        let column = self.find(column);
        self.rows()?.map(|row| row.map(|row| column.map_or("", |column| row.get(column)).into())).collect()
    }
}

fn data_rows(table: &Table, report: bool) -> Result<Records> {
    let rows = filled_rows(table, report)?;
    if !matches!(table.body, Body::Delimited(..) | Body::Sheet(_)) {
        return Ok(rows);
    }
    let rows = match table.texts {
        None => skip_summary(table.clone(), skip_subtotals(table.clone(), rows, report), report),
        Some(_) => rows,
    };
    Ok(check_rows(table.clone(), rows, report))
}

/// The rows below the header that hold something.
fn filled_rows(table: &Table, report: bool) -> Result<Records> {
    let records = match &table.body {
        // These come from programs, so they have no titles or totals to skip.
        Body::JsonLines(text, whole) => return json_lines::records(text, &table.header, whole),
        Body::FastText(text) => return fasttext::records(text),
        Body::Parquet(file) => {
            if report && !file.first().unsupported.is_empty() {
                let finding = format!("left out, as they hold {UNSUPPORTED}: {}", list(&file.first().unsupported));
                warning!("unsupported_columns", format!("{}: {finding}", table.name));
            }
            return file.records();
        }
        Body::Memory(source) => return Ok(memory::records(source)),
        Body::Delimited(text, separator) => delimited::records(text, *separator)?,
        Body::Sheet(rows) => sheet_records(Arc::clone(rows), has_only_texts(table)),
    };
    for (level, line, note) in table.layout.notes.iter().filter(|_| report) {
        Notice::new(*level, "table_layout", format!("{}: {note}", table.name.at(*line))).tell();
    }
    Ok(skip_filler(table.clone(), records, report))
}

/// Drops subtotals. Finding them takes a pass of its own, which is made once, and only if some row is named like a
/// subtotal.
fn skip_subtotals(table: Table, rows: Records, report: bool) -> Records {
    Box::new(rows.filter(move |row| {
        let Some(row) = row.as_ref().ok().filter(|row| !table.notation.is_basic && subtotals::has_total_name(row))
        else {
            return true;
        };
        // An error in the extra pass is ignored, because the current pass will meet it too.
        let lines =
            table.subtotals.get_or_init(|| filled_rows(&table, false).and_then(subtotals::find).unwrap_or_default());
        if report && lines.first() == Some(&row.line) {
            let rows = format!("this row and others like it, {} in all,", lines.len());
            note!("subtotals", format!("{}: {rows} are skipped, because they are subtotals", table.name.at(row.line)));
        }
        !lines.contains(&row.line)
    }))
}

/// Drops the rows of statistics at the end. Judging them takes a pass of its own, so the verdict is kept.
fn skip_summary(table: Table, rows: Records, report: bool) -> Records {
    summary::without_summary(rows, move |last| {
        let verdict = match table.summary.get() {
            Some(&verdict) => verdict,
            None => summary::judge(skip_subtotals(table.clone(), filled_rows(&table, false)?, false), last)?,
        };
        let is_lone_total = matches!(last, [row] if row.filled().next().is_some_and(is_total));
        match *table.summary.get_or_init(|| verdict) {
            Verdict::Summary(line) if report => {
                let what =
                    if is_lone_total { "it is a row of totals" } else { "the rows from here on summarise those above" };
                warning!("summary_rows", format!("{}: left out, because {what}", table.name.at(line)));
            }
            Verdict::Doubtful(line) if report && !is_lone_total => {
                let finding = format!("{}: read as an example", table.name.at(line));
                warning!("possible_summary_row", finding, "remove it if it summarises the rows above");
            }
            Verdict::Summary(_) | Verdict::Doubtful(_) | Verdict::Data => {}
        }
        Ok(verdict)
    })
}

/// Whether the column of texts is the table's only column. Every row is then a text, even an empty one.
fn has_only_texts(table: &Table) -> bool {
    table.texts.is_some() && table.header.iter().filter(|name| !name.is_empty()).count() == 1
}

/// Drops the header and all above it, repeats of the header, empty rows and rows of dashes.
fn skip_filler(table: Table, records: Records, report: bool) -> Records {
    let only_texts = has_only_texts(&table);
    let mut first_blank = None;
    let mut warned = !report;
    Box::new(records.filter(move |row| {
        let Ok(row) = row else { return true };
        let is_name = |(i, name): (usize, &String)| row.get(i) == name && !Cell::is_number(name);
        // A text may be empty or a dash, and have no label. Its row differs from a blank line in having separators.
        let is_whole = row.cells.len() >= table.header.len() || table.separator().is_none();
        let is_bare_text = table.texts.is_some() && row.filled().count() <= 1 && is_whole;
        let has_content = is_bare_text || only_texts || !row.iter().all(is_rule);
        let is_below_header = row.line > table.layout.last_line;
        // Empty rows matter only if data follows them, since they then shift the numbers of the later rows.
        if is_below_header && !has_content && row.filled().next().is_none() {
            first_blank.get_or_insert(row.line);
        } else if let Some(line) = first_blank.filter(|_| has_content && !std::mem::replace(&mut warned, true)) {
            let finding = "this row and any other empty ones are skipped, and get no number";
            warning!("empty_rows", format!("{}: {finding}", table.name.at(line)));
        }
        is_below_header && has_content && (only_texts || !table.header.iter().enumerate().all(is_name))
    }))
}

/// Drops a last row of totals, and refuses a delimited row that does not fit the header.
fn check_rows(table: Table, rows: Records, report: bool) -> Records {
    let mut rows = rows.peekable();
    // Once a row before the last has begun with a word like "total", that word is an ordinary value.
    let mut total_is_a_value = false;
    let mut warned = !report;
    Box::new(iter::from_fn(move || {
        let row = match rows.next()? {
            Ok(row) => row,
            error @ Err(_) => return Some(error),
        };
        if row.filled().next().is_some_and(is_total) {
            if !total_is_a_value && row.line > table.layout.last_line + 1 && rows.peek().is_none() {
                let place = table.name.at(row.line);
                if table.texts.is_none_or(|column| row.get(column).is_empty()) {
                    if report {
                        warning!("total_row", format!("{place}: left out, because it is a row of totals"));
                    }
                    return None;
                } else if report && !has_only_texts(&table) {
                    let remedy = "remove it if it is a row of totals";
                    warning!("possible_summary_row", format!("{place}: read as a text"), remedy);
                }
            }
            total_is_a_value = true;
        }
        let is_blank_text = row.filled().next().is_none();
        if is_blank_text && !std::mem::replace(&mut warned, true) {
            let place = table.name.at(row.line);
            warning!("empty_texts", format!("{place}: this row and any other empty ones are read as empty texts"));
        }
        let ends_early =
            table.needed_columns.is_some_and(|needed| (needed..table.header.len()).contains(&row.cells.len()));
        let must_fit_header = table.separator().is_some() && !is_blank_text && !ends_early;
        Some(if must_fit_header { check_width(row, &table) } else { Ok(row) })
    }))
}

/// A sheet's rows. A sheet does not store empty rows, so `with_gaps` puts back the empty rows between the filled rows.
fn sheet_records(rows: Arc<[Record]>, with_gaps: bool) -> Records {
    Box::new((0..rows.len()).flat_map(move |i| {
        let gap = if with_gaps && i > 0 { rows[i - 1].line + 1..rows[i].line.min(SHEET_ROWS) } else { 0..0 };
        gap.map(|line| Record { line, ..Record::default() }).chain([rows[i].clone()]).map(Ok)
    }))
}

/// Whether a cell is blank or part of a line of dashes. In Markdown, colons at its ends align the column.
fn is_rule(cell: &str) -> bool {
    let dashes = if cell.len() > 2 { cell.trim_matches(':') } else { cell };
    dashes.bytes().all(|byte| byte == b'-')
}

fn is_total(cell: &str) -> bool {
    is_any(cell.trim_end_matches(':'), &["total", "totals", "grand total", "sum", "summe", "gesamt"])
}

fn check_width(row: Record, table: &Table) -> Result<Record> {
    let width = table.header.len();
    let cells = row.cells.len();
    let remedy = if cells < width {
        "complete or remove the row"
    } else if (width..cells).any(|column| !row.get(column).is_empty()) {
        "name every column, and put quotes around a cell that holds the separator"
    } else {
        return Ok(row);
    };
    let place = table.name.at(row.line);
    Err(Error::input(format!("{place}: the header has {width} columns, but this row has {cells}; {remedy}")))
}
