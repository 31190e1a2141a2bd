//! Tables in any format, as a header and rows of text that can be read more than once.
//!
//! A new table format is a file here that gives a header and [`Record`]s. It needs a variant of [`TableFormat`], an arm
//! in [`Table::open_as`], and a variant of [`Body`] unless it is held in memory as a sheet is.

mod delimited;
mod fasttext;
mod header;
mod json_array;
mod json_lines;
mod layout;
mod merged;
mod normalizer;
mod options;
mod outline;
mod parquet;
mod record;
mod rows;
mod sheet_traits;
mod subtotals;
mod summary;
mod workbook;

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use self::parquet::{ParquetTable, UNSUPPORTED};
use super::detect::TableFormat;
use super::{Format, memory};
use crate::data::io::{DecodedText, Source, is_binary, limits};
use crate::data::strings::{Cell, NameIndex, Notation, quote, suggest};
use crate::notices::Level;
use crate::settings::{NO_HEADER, SHEET};
use crate::{Error, Result};
use layout::{Layout, SampleKind};

pub use fasttext::FASTTEXT_COLUMNS;
pub use json_lines::{json_fields, without_python_words};
pub use options::{NumberedColumns, TableOptions};
pub use outline::TableOutline;
pub use record::{Record, Records, TableName};

/// What a table's rows are read from on each pass.
#[derive(Clone)]
pub enum Body {
    /// Text, and the separator between its cells.
    Delimited(DecodedText, u8),
    /// Text, and the names of the lists that stay one cell.
    JsonLines(DecodedText, Arc<NameIndex>),
    FastText(DecodedText),
    Sheet(Arc<[Record]>),
    Parquet(Arc<ParquetTable>),
    Memory(Source),
}

/// An open table whose header has been found. `rows.rs` has the methods that go through its rows.
#[derive(Clone)]
pub struct Table {
    pub name: TableName,
    /// The column names; a column without one has an empty name.
    pub header: Vec<String>,
    pub notation: Notation,
    /// Whether the columns are named by their numbers, for want of a header.
    pub is_headerless: bool,
    layout: Arc<Layout>,
    index: NameIndex,
    body: Body,
    /// The columns that the user or the file said hold categories.
    categories: Vec<usize>,
    /// The verdict on the table's last rows, once a pass has reached them.
    summary: Arc<OnceLock<summary::Verdict>>,
    /// The lines of its subtotals, once a pass has met a row that is named like a subtotal.
    subtotals: Arc<OnceLock<BTreeSet<u64>>>,
    /// The column of texts, if the table is read for its texts.
    texts: Option<usize>,
    /// A row may be shorter than the header if it has at least this many cells. With `None`, every cell is needed.
    pub needed_columns: Option<usize>,
}

impl Table {
    /// Opens a table. The column names in `expected` help to find its header, separator and sheet.
    pub fn open(source: &Source, options: &TableOptions, expected: &[&str]) -> Result<Self> {
        Self::open_as(source, options, expected, false)
    }

    /// Opens a table of texts, and returns it with the column that `choose` picks for them. A text can look like
    /// anything, so less is guessed than in other tables: no text is taken for a row of totals or of dashes, and a
    /// table of one column is not split at commas.
    pub fn open_texts(
        source: &Source,
        options: &TableOptions,
        expected: &[&str],
        choose: impl FnOnce(&Self) -> Result<usize>,
    ) -> Result<(Self, usize)> {
        let table = Self::open_as(source, options, expected, true)?;
        let column = choose(&table)?;
        Ok((Self { texts: Some(column), ..table }, column))
    }

    fn open_as(source: &Source, options: &TableOptions, expected: &[&str], is_of_texts: bool) -> Result<Self> {
        let expected = NameIndex::new(expected);
        let whole = NameIndex::new(&options.whole_lists);
        let named =
            |word, names, body| Self::new(TableName::new(source, word), Layout::plain(names), body, options, None);
        match Format::of(source)? {
            Format::Table(TableFormat::Workbook) => {
                let sheet = source.decode(|| workbook::read(source, options, &expected, is_of_texts))?;
                Self::new(sheet.name, sheet.layout, Body::Sheet(sheet.rows.into()), options, Some(&expected))
            }
            Format::Table(_) if options.sheet.is_some() => {
                source.refuse(format!("it is not an .xlsx workbook; leave out {SHEET}"))
            }
            Format::Table(TableFormat::Parquet) => {
                let file = ParquetTable::open(source, &whole)?;
                let mut table = named("row", file.header(), Body::Parquet(file.clone()))?;
                table.categories.extend(file.first().categories());
                Ok(table)
            }
            Format::Table(TableFormat::Text) => {
                let text = DecodedText::new(source)?.unfenced()?;
                let start = source.head(text.open()?, 4096)?;
                if is_binary(&start) {
                    return source.refuse("it is binary, or UTF-16 with no byte-order mark; save it as UTF-8 CSV");
                } else if json_lines::begins(&start) {
                    return named("line", json_lines::header(&text, &whole)?, Body::JsonLines(text, whole.into()));
                } else if fasttext::begins(&start) {
                    return named("line", fasttext::header(), Body::FastText(text));
                }
                let sample = delimited::sample(&text, &expected, options, is_of_texts)?;
                let kind = SampleKind { is_delimited: true, is_of_texts };
                let layout = Layout::find(&sample.rows, sample.header, options, kind);
                let mut layout = layout.map_err(|problem| source.error(problem))?;
                if text.is_fenced {
                    layout.notes.retain(|(.., note)| note != layout::HEADER_NOTE);
                    let note = "the table is read from the Markdown code block around this line";
                    layout.note(Level::Note, sample.rows[sample.header].line, note);
                }
                let body = Body::Delimited(text, sample.separator);
                Self::new(TableName::new(source, "line"), layout, body, options, Some(&expected))
            }
            Format::Table(TableFormat::Memory) => named("row", memory::header(source), Body::Memory(source.clone())),
            Format::Labels => source.refuse("it is a list of labels, but a table is needed here"),
            Format::Folder => source.refuse("it is a folder, but a table is needed here"),
            Format::Image => source.refuse("it is an image, but a table is needed here"),
            Format::Sound => source.refuse("it is a sound, but a table is needed here"),
            Format::Idx => source.refuse("it is an IDX file, but a table is needed here"),
            Format::Npy => source.refuse("it is a .npy array, but a table with named columns is needed here"),
        }
    }

    /// Checks the header. `expected` is `None` for a format whose names cannot be a row of data, such as JSON's keys.
    fn new(
        name: TableName,
        layout: Layout,
        body: Body,
        options: &TableOptions,
        expected: Option<&NameIndex>,
    ) -> Result<Self> {
        let header = &layout.names;
        let is_headerless = header.line == 0 && expected.is_some();
        let place = if header.line == 0 { name.to_string() } else { name.at(header.line) };
        let refuse = |problem: String| Err(Error::input(format!("{place}: {problem}")));
        let mut names: Vec<String> = header.iter().map(Into::into).collect();
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if names.len() > limits::COLUMNS {
            return refuse(format!("{} columns are over the limit of {}; keep fewer", names.len(), limits::COLUMNS));
        }
        let is_expected = |cell: &str| expected.is_none_or(|names| names.find(cell).is_some());
        // A header of numbers usually means that there is no header. But pandas counts an array's columns, and a
        // spectrum's columns are named by wavelength. An expected name that is a small integer is more likely a
        // column's position.
        let is_position = |cell: &str| cell.parse().is_ok_and(|position: usize| position < names.len());
        let is_recognised =
            header.filled().all(is_expected) || header.filled().any(|it| is_expected(it) && !is_position(it));
        let numbers = header.filled().filter(|cell| Cell::is_number(cell)).count();
        let mut seen = HashSet::new();
        let twice = header.filled().find(|&cell| !seen.insert(cell));
        let are_names = is_headerless || layout::counts_up(header) || (is_recognised && twice.is_none());
        if !are_names && 2 * numbers > header.filled().count() {
            let remedy = format!("add a header row that names the columns, or pass {NO_HEADER}");
            return refuse(format!("the first row holds numbers; {remedy}"));
        } else if let Some(twice) = twice {
            let remedy = format!("rename one, or pass {NO_HEADER} if this row is data");
            return refuse(format!("two columns are named {}; {remedy}", quote(twice)));
        }
        let index = NameIndex::new(&names);
        let categories = options.categories.iter().filter_map(|name| index.find(name.trim())).collect();
        Ok(Self {
            name,
            header: names,
            notation: options.notation.clone(),
            is_headerless,
            layout: layout.into(),
            index,
            body,
            categories,
            summary: Arc::default(),
            subtotals: Arc::default(),
            texts: None,
            needed_columns: None,
        })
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
        self.layout.names.line == 1
    }

    /// A column's unit in the row of units, or nothing.
    pub fn stated_unit(&self, column: usize) -> &str {
        self.layout.units.get(column).map_or("", String::as_str)
    }

    pub fn separator(&self) -> Option<u8> {
        if let Body::Delimited(_, separator) = self.body { Some(separator) } else { None }
    }

    /// Whether the user or the format itself says that a column holds categories, whatever its cells look like.
    pub fn declares_categories(&self, column: usize) -> bool {
        self.categories.contains(&column)
            || matches!(&self.body, Body::Memory(source) if memory::columns(source)[column].1.are_categories())
    }

    /// Whether a column is the index of a stored frame. An index names the rows, and is not an input.
    pub fn is_index(&self, column: usize) -> bool {
        matches!(&self.body, Body::Parquet(file) if column < file.first().index_columns())
    }

    /// The number of rows, if the format states it.
    pub fn stated_rows(&self) -> Option<u64> {
        if let Body::Parquet(file) = &self.body { Some(file.rows()) } else { None }
    }

    pub fn find(&self, column: &str) -> Option<usize> {
        self.index.find(column.trim())
    }

    /// Finds a column that must exist. If it does not, `purpose` tells the user what it was wanted for.
    pub fn require(&self, column: &str, purpose: &str) -> Result<usize> {
        self.find(column).ok_or_else(|| self.missing_column(column, purpose))
    }

    fn missing_column(&self, column: &str, purpose: &str) -> Error {
        let unsupported = if let Body::Parquet(file) = &self.body { &file.first().unsupported[..] } else { &[] };
        if NameIndex::new(unsupported).find(column).is_some() {
            return self.error(format!("column {} holds {UNSUPPORTED}, which cannot be read", quote(column)));
        }
        let remedy = match column.trim().parse::<usize>() {
            Ok(_) if !self.is_headerless => format!("if the first row is data, pass {NO_HEADER}"),
            Ok(_) | Err(_) => suggest(column, &self.header),
        };
        self.error(format!("there is no column {} {purpose}; {remedy}", quote(column)))
    }
}

/// Whether a source is in fastText's format, whose columns are the [`FASTTEXT_COLUMNS`].
pub fn is_fasttext(source: &Source) -> Result<bool> {
    let is_text = Format::of(source)? == Format::Table(TableFormat::Text);
    Ok(is_text && fasttext::begins(&DecodedText::quick_start(source)?))
}
