//! Tables in any format, as a header and rows of text that can be read more than once.

mod delimited;
mod header;
mod json_lines;
mod workbook;

use std::collections::HashSet;
use std::fmt;
use std::iter;
use std::sync::Arc;

use csv::StringRecord;

use super::cells::{Cell, NameIndex, is_any, quote, suggest};
use super::source::{Format, Text};
use super::{Source, limits};
use crate::{Error, Result};

pub type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// One row.
#[derive(Clone, Default)]
pub struct Record {
    /// Where it starts in the file, counted from 1.
    pub line: u64,
    cells: StringRecord,
}

impl Record {
    /// A cell without its padding; blank past the end of the row.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", trim)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(trim)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|cell| !cell.is_empty())
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

/// A table or a sheet, as messages name it.
#[derive(Clone)]
pub struct TableName {
    name: Arc<str>,
    row_word: &'static str,
}

impl TableName {
    pub fn new(name: impl ToString, row_word: &'static str) -> Self {
        Self { name: name.to_string().into(), row_word }
    }

    pub fn at(&self, line: u64) -> String {
        format!("{}, {} {line}", self.name, self.row_word)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

enum Body {
    Delimited(Text, u8),
    JsonLines(Text),
    Sheet(Arc<[Record]>),
}

pub struct Table {
    pub name: TableName,
    /// The column names; a column without one has an empty name.
    pub header: Vec<String>,
    header_line: u64,
    index: NameIndex,
    body: Body,
}

impl Table {
    /// Opens a table. The column names in `expected` help to find its header, separator and sheet.
    pub fn open(source: &Source, sheet: Option<&str>, expected: &[&str]) -> Result<Self> {
        let expected = NameIndex::new(expected);
        match source.format()? {
            Format::Workbook => source.decode(|| workbook::open(source, sheet, &expected)),
            Format::Text if sheet.is_some() => Err(source.error("it is not an .xlsx workbook; leave out --sheet")),
            Format::Text => {
                let text = Text::new(source)?;
                let start = source.head(text.open()?, 4096)?;
                if start.iter().filter(|&&byte| byte < b'\t').count() > 2 + start.len() / 100 {
                    return Err(source.error("it is binary, or UTF-16 with no byte-order mark; save it as UTF-8 CSV"));
                }
                if json_lines::begins(&start) { json_lines::open(text) } else { delimited::open(text, &expected) }
            }
            Format::Folder => Err(source.error("it is a folder, but a table is needed here")),
            Format::Image => Err(source.error("it is an image, but a table is needed here")),
            Format::Idx => Err(source.error("it is an IDX file, but a table is needed here")),
            Format::Npy => Err(source.error("it is a .npy array, but a table with named columns is needed here")),
        }
    }

    fn new(name: TableName, header: &Record, body: Body, expected: Option<&NameIndex>) -> Result<Self> {
        let refuse = |problem: String| Err(Error::input(format!("{}: {problem}", name.at(header.line))));
        let mut names: Vec<String> = header.iter().map(Into::into).collect();
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if names.len() > limits::COLUMNS {
            return refuse(format!("{} columns are over the limit of {}; keep fewer", names.len(), limits::COLUMNS));
        }
        let is_recognised = expected.is_none_or(|expected| header.filled().any(|cell| expected.find(cell).is_some()));
        // pandas names the columns of an array 0, 1, 2, ...
        let counts_up = header.filled().enumerate().all(|(i, cell)| cell.parse() == Ok(i));
        let numbers = header.filled().filter(|cell| Cell::is_number(cell)).count();
        if !is_recognised && !counts_up && 2 * numbers > header.filled().count() {
            return refuse("the first row holds numbers; add a header row that names the columns".into());
        }
        let mut seen = HashSet::new();
        if let Some(twice) = header.filled().find(|&cell| !seen.insert(cell)) {
            return refuse(format!("two columns are named {}; rename one", quote(twice)));
        }
        Ok(Self { name, index: NameIndex::new(&names), header: names, header_line: header.line, body })
    }

    pub fn error(&self, problem: impl fmt::Display) -> Error {
        Error::input(format!("{}: {problem}", self.name))
    }

    /// Names a cell in a message.
    pub fn cell(&self, line: u64, column: usize) -> String {
        format!("{}, column {}", self.name.at(line), quote(&self.header[column]))
    }

    pub fn separator(&self) -> Option<u8> {
        if let Body::Delimited(_, separator) = self.body { Some(separator) } else { None }
    }

    pub fn find(&self, column: &str) -> Option<usize> {
        self.index.find(column.trim())
    }

    /// Finds a column that must be there; `purpose` says who asks for it.
    pub fn require(&self, column: &str, purpose: &str) -> Result<usize> {
        self.find(column).ok_or_else(|| {
            self.error(format!("there is no column {} {purpose}; {}", quote(column), suggest(column, &self.header)))
        })
    }

    /// The rows of data. Empty rows, rows of dashes, repeats of the header and final totals are not among them.
    pub fn rows(&self) -> Result<Records> {
        self.read(false)
    }

    /// The same rows for the first pass, which alone reports what it skips.
    pub fn first_pass(&self) -> Result<Records> {
        self.read(true)
    }

    fn read(&self, report: bool) -> Result<Records> {
        let records: Records = match &self.body {
            Body::JsonLines(text) => return json_lines::records(text, &self.header),
            Body::Delimited(text, separator) => delimited::records(text, *separator)?,
            Body::Sheet(rows) => {
                let rows = Arc::clone(rows);
                Box::new((0..rows.len()).map(move |i| Ok(rows[i].clone())))
            }
        };
        let (header, header_line, name) = (self.header.clone(), self.header_line, self.name.clone());
        let (width, is_delimited) = (header.len(), self.separator().is_some());
        if report && header_line > 1 {
            log::info!("{}: taken as the header", name.at(header_line));
        }
        let (mut first_blank, mut warned, table) = (None, !report, name.clone());
        let mut is_data = move |row: &Record| {
            let repeats_header =
                || header.iter().enumerate().all(|(i, name)| row.get(i) == name && !Cell::is_number(name));
            let has_content = row.iter().any(|cell| cell.bytes().any(|byte| byte != b'-'));
            if row.line > header_line && row.filled().next().is_none() {
                first_blank.get_or_insert(row.line);
            } else if let Some(line) = first_blank.filter(|_| has_content && !std::mem::replace(&mut warned, true)) {
                log::warn!("{}: this row and any other empty ones are skipped, and get no number", table.at(line));
            }
            row.line > header_line && has_content && !repeats_header()
        };
        let mut rows = records.filter(move |row| row.as_ref().map_or(true, &mut is_data)).peekable();
        let mut total_is_a_value = false;
        Ok(Box::new(iter::from_fn(move || {
            let row = match rows.next()? {
                Ok(row) => row,
                error => return Some(error),
            };
            if row.filled().next().is_some_and(is_total) {
                if !total_is_a_value && row.line > header_line + 1 && rows.peek().is_none() {
                    if report {
                        log::warn!("{}: left out, because it is a row of totals", name.at(row.line));
                    }
                    return None;
                }
                total_is_a_value = true;
            }
            Some(if is_delimited { check_width(row, width, &name) } else { Ok(row) })
        })))
    }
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
