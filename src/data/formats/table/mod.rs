//! Tables in any format, as a header and rows of text that can be read more than once.
//!
//! A new table format is a file here that gives a header and [`Record`]s. It needs a variant of [`TableFormat`], an arm
//! in [`Table::open_as`], and a variant of [`Body`] unless it is held in memory as a sheet is.

mod delimited;
mod header;
mod json_lines;
mod normalizer;
mod record;
mod rows;
mod workbook;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

pub use record::{Record, Records, TableName};

use super::detect::TableFormat;
use super::{Format, memory};
use crate::data::io::{DecodedText, Source, is_binary, limits};
use crate::data::strings::{Cell, NameIndex, quote, suggest};
use crate::{Error, Result};

/// What a table's rows are read from on each pass.
#[derive(Clone)]
pub enum Body {
    /// Text, and the separator between its cells.
    Delimited(DecodedText, u8),
    JsonLines(DecodedText),
    Sheet(Arc<[Record]>),
    Memory(Source),
}

/// An open table whose header has been found. `rows.rs` has the methods that go through its rows.
#[derive(Clone)]
pub struct Table {
    pub name: TableName,
    /// The column names; a column without one has an empty name.
    pub header: Vec<String>,
    header_line: u64,
    index: NameIndex,
    body: Body,
    /// The column of texts, if the table is read for its texts.
    texts: Option<usize>,
}

impl Table {
    /// Opens a table. The column names in `expected` help to find its header, separator and sheet.
    pub fn open(source: &Source, sheet: Option<&str>, expected: &[&str]) -> Result<Self> {
        Self::open_as(source, sheet, expected, false)
    }

    /// Opens a table of texts, and returns it with the column that `choose` picks for them. A text can look like
    /// anything, so less is guessed than in other tables: no text is taken for a row of totals or of dashes, and a
    /// table of one column is not split at commas.
    pub fn open_texts(
        source: &Source,
        sheet: Option<&str>,
        expected: &[&str],
        choose: impl FnOnce(&Self) -> Result<usize>,
    ) -> Result<(Self, usize)> {
        let table = Self::open_as(source, sheet, expected, true)?;
        let column = choose(&table)?;
        Ok((Self { texts: Some(column), ..table }, column))
    }

    fn open_as(source: &Source, sheet: Option<&str>, expected: &[&str], of_texts: bool) -> Result<Self> {
        let expected = NameIndex::new(expected);
        match Format::of(source)? {
            Format::Table(TableFormat::Workbook) => {
                let (name, header, rows) = source.decode(|| workbook::read(source, sheet, &expected))?;
                Self::new(name, &header, Body::Sheet(rows.into()), Some(&expected))
            }
            Format::Table(_) if sheet.is_some() => source.refuse("it is not an .xlsx workbook; leave out --sheet"),
            Format::Table(TableFormat::Text) => {
                let name = TableName::new(source, "line");
                let text = DecodedText::new(source)?;
                let start = source.head(text.open()?, 4096)?;
                if is_binary(&start) {
                    return source.refuse("it is binary, or UTF-16 with no byte-order mark; save it as UTF-8 CSV");
                } else if json_lines::begins(&start) {
                    return Self::new(name, &json_lines::header(&text)?, Body::JsonLines(text), None);
                }
                let (header, separator) = delimited::header_and_separator(&text, &expected, of_texts)?;
                Self::new(name, &header, Body::Delimited(text, separator), Some(&expected))
            }
            Format::Table(TableFormat::Memory) => {
                Self::new(TableName::new(source, "row"), &memory::header(source), Body::Memory(source.clone()), None)
            }
            Format::Labels => source.refuse("it is a list of labels, but a table is needed here"),
            Format::Folder => source.refuse("it is a folder, but a table is needed here"),
            Format::Image => source.refuse("it is an image, but a table is needed here"),
            Format::Idx => source.refuse("it is an IDX file, but a table is needed here"),
            Format::Npy => source.refuse("it is a .npy array, but a table with named columns is needed here"),
        }
    }

    /// Checks the header. `expected` is `None` for a format whose names cannot be a row of data, such as JSON's keys.
    fn new(name: TableName, header: &Record, body: Body, expected: Option<&NameIndex>) -> Result<Self> {
        let place = if header.line == 0 { name.to_string() } else { name.at(header.line) };
        let refuse = |problem: String| Err(Error::input(format!("{place}: {problem}")));
        let mut names: Vec<String> = header.iter().map(Into::into).collect();
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if names.len() > limits::COLUMNS {
            return refuse(format!("{} columns are over the limit of {}; keep fewer", names.len(), limits::COLUMNS));
        }
        let is_recognised = expected.is_none_or(|expected| header.filled().any(|cell| expected.find(cell).is_some()));
        // A header of numbers usually means that there is no header. But pandas names an array's columns 0, 1, 2 and so
        // on.
        let counts_up = header.filled().enumerate().all(|(i, cell)| cell.parse() == Ok(i));
        let numbers = header.filled().filter(|cell| Cell::is_number(cell)).count();
        if !is_recognised && !counts_up && 2 * numbers > header.filled().count() {
            return refuse("the first row holds numbers; add a header row that names the columns".into());
        }
        let mut seen = HashSet::new();
        if let Some(twice) = header.filled().find(|&cell| !seen.insert(cell)) {
            return refuse(format!("two columns are named {}; rename one", quote(twice)));
        }
        Ok(Self { name, index: NameIndex::new(&names), header: names, header_line: header.line, body, texts: None })
    }

    pub fn error(&self, problem: impl fmt::Display) -> Error {
        Error::input(format!("{}: {problem}", self.name))
    }

    pub fn refuse<T>(&self, problem: impl fmt::Display) -> Result<T> {
        Err(self.error(problem))
    }

    /// Names a cell in a message.
    pub fn cell(&self, line: u64, column: usize) -> String {
        format!("{}, column {}", self.name.at(line), quote(&self.header[column]))
    }

    pub fn starts_with_header(&self) -> bool {
        self.header_line == 1
    }

    pub fn separator(&self) -> Option<u8> {
        if let Body::Delimited(_, separator) = self.body { Some(separator) } else { None }
    }

    /// Whether the format itself says that a column holds categories, whatever its cells look like.
    pub fn declares_categories(&self, column: usize) -> bool {
        match &self.body {
            Body::Memory(source) => memory::columns(source)[column].1.are_categories(),
            Body::Delimited(..) | Body::JsonLines(_) | Body::Sheet(_) => false,
        }
    }

    pub fn find(&self, column: &str) -> Option<usize> {
        self.index.find(column.trim())
    }

    /// Finds a column that must exist. If it does not, `purpose` tells the user what it was wanted for.
    pub fn require(&self, column: &str, purpose: &str) -> Result<usize> {
        let problem = || format!("there is no column {} {purpose}; {}", quote(column), suggest(column, &self.header));
        self.find(column).ok_or_else(|| self.error(problem()))
    }
}
