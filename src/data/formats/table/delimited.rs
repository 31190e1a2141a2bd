//! Delimited text such as CSV and TSV: cells separated by commas, semicolons, tabs, bars or spaces.

use std::iter;

use csv::{ReaderBuilder, StringRecord};

use super::normalizer::Normalizer;
use super::{Record, Records, TableOptions, header};
use crate::Result;
use crate::data::io::{DecodedText, limits};
use crate::data::strings::{Cell, NameIndex};

/// The separators that are tried. If several fit equally well the last separator wins, so the comma comes first: it is
/// the likeliest to occur inside cells.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The most bytes of rows that the search for the header holds in memory.
const SAMPLE_BYTES: usize = 4 * limits::ROW_BYTES;
/// The separator for a table of one column. UTF-8 never holds this byte, so no row is split.
const NO_SEPARATOR: u8 = 0xff;

/// How a separator splits the header, from the least convincing result to the most. Texts contain separators by chance,
/// so for them a single column is a plausible result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Split {
    /// One column where several are needed, or texts that split into rows of differing widths.
    Doubtful,
    /// One column of texts.
    OneTextColumn,
    Columns,
    /// One column of texts, under a name that was expected.
    ExpectedTextColumn,
}

/// The first rows that are not empty, as one separator splits them.
pub struct Sample {
    pub rows: Vec<Record>,
    /// The index of the header or, without one, of the first row of data.
    pub header: usize,
    pub separator: u8,
}

/// Tries each separator on the first rows. The best one finds the most `expected` names, then has the most convincing
/// [`Split`], and then gives the most rows as many cells as the header has.
pub fn sample(text: &DecodedText, expected: &NameIndex, options: &TableOptions, of_texts: bool) -> Result<Sample> {
    let mut fits = Vec::new();
    let mut first_error = None;
    let separators = match options.one_column {
        true => vec![NO_SEPARATOR],
        false => SEPARATORS.into_iter().chain((!of_texts).then_some(b' ')).collect(),
    };
    for separator in separators {
        if separator == b' ' && fits.iter().any(|&((_, split, _), _)| split == Split::Columns) {
            break;
        }
        // An error here may just mean that the separator is wrong. If it is right, the error comes again when the rows
        // are read.
        let mut held = 0;
        let rows: Vec<Record> = records(text, separator)?
            .map_while(|row| row.map_err(|error| _ = first_error.get_or_insert(error)).ok())
            .filter(|row| row.filled().next().is_some())
            .take(header::SAMPLE_ROWS)
            .take_while(|row| {
                held += row.bytes();
                held - row.bytes() < SAMPLE_BYTES
            })
            .collect();
        let header = match options.lacks_header() {
            true => header::first_row(&rows, !of_texts),
            false => header::find(&rows, expected),
        };
        let Some(header::Header { record, index, matches }) = header else { continue };
        let width = record.cells.len();
        let below = &rows[index + 1..];
        // Nearly any text has spaces, so they separate only where they reveal a name, or mostly numbers.
        let is_numeric = |row: &Record| 2 * row.filled().filter(|cell| Cell::is_number(cell)).count() >= width.max(3);
        if separator == b' ' && (width == 1 || (matches == 0 && !rows.last().is_some_and(is_numeric))) {
            continue;
        }
        let rows_that_agree = rows.iter().filter(|row| row.cells.len() == width).count();
        let is_regular = !below.is_empty() && below.iter().all(|row| row.cells.len() == width);
        let split = match (of_texts, width, matches) {
            (true, 1, 0) => Split::OneTextColumn,
            (true, 1, _) => Split::ExpectedTextColumn,
            (false, 1, _) => Split::Doubtful,
            (true, _, 0) if !is_regular => Split::Doubtful,
            // If the first row has one cell and most rows differ in width, they are texts that hold this separator by chance.
            (false, _, 0) if rows[0].cells.len() == 1 && 2 * rows_that_agree < rows.len() => Split::Doubtful,
            _ => Split::Columns,
        };
        let separator = if of_texts && width == 1 { NO_SEPARATOR } else { separator };
        fits.push(((matches, split, rows_that_agree), Sample { rows, header: index, separator }));
    }
    let best = fits.into_iter().max_by_key(|&(fit, _)| fit).map(|(_, sample)| sample);
    best.ok_or_else(|| first_error.unwrap_or_else(|| text.source.error("the file is empty; export it again")))
}

pub fn records(text: &DecodedText, separator: u8) -> Result<Records> {
    let bytes = Normalizer::new(text.open()?, separator);
    let mut reader = ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes);
    let source = text.source.clone();
    let mut cells = StringRecord::new();
    Ok(Box::new(iter::from_fn(move || {
        let line = reader.position().line();
        match reader.read_record(&mut cells) {
            Ok(more) => more.then(|| Ok(Record { line, cells: cells.clone() })),
            Err(cause) => Some(Err(source.error_in_line(line, cause))),
        }
    })))
}
