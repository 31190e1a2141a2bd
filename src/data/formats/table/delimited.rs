//! Delimited text such as CSV and TSV: cells separated by commas, semicolons, tabs or bars.

use std::iter;

use csv::{ReaderBuilder, StringRecord};

use super::normalizer::Normalizer;
use super::{Record, Records, header};
use crate::data::io::{DecodedText, limits};
use crate::data::strings::NameIndex;
use crate::{Error, Result};

/// The separators that are tried. If several fit equally well the last one wins, so the comma comes first: it is the
/// likeliest to occur inside cells.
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

/// Tries each separator on the first rows. The best one finds the most `expected` names, then has the most convincing
/// [`Split`], and then gives the most rows as many cells as the header has.
pub fn header_and_separator(text: &DecodedText, expected: &NameIndex, of_texts: bool) -> Result<(Record, u8)> {
    let mut fits = Vec::new();
    let mut first_error = None;
    for separator in SEPARATORS {
        // An error here may just mean that the separator is wrong. If it is right, the error comes again when the rows
        // are read.
        let mut held = 0;
        let sample: Vec<Record> = records(text, separator)?
            .map_while(|row| row.map_err(|error| _ = first_error.get_or_insert(error)).ok())
            .filter(|row| row.filled().next().is_some())
            .take(header::SAMPLE_ROWS)
            .take_while(|row| {
                held += row.bytes();
                held - row.bytes() < SAMPLE_BYTES
            })
            .collect();
        if let Some(header) = header::find(&sample, expected) {
            let width = header.record.cells.len();
            let rows_that_agree = sample.iter().filter(|row| row.cells.len() == width).count();
            let below = || sample.iter().filter(|row| row.line > header.record.line);
            let is_regular = below().next().is_some() && below().all(|row| row.cells.len() == width);
            let split = match (of_texts, width, header.matches) {
                (true, 1, 0) => Split::OneTextColumn,
                (true, 1, _) => Split::ExpectedTextColumn,
                (false, 1, _) => Split::Doubtful,
                (true, _, 0) if !is_regular => Split::Doubtful,
                _ => Split::Columns,
            };
            let separator = if of_texts && width == 1 { NO_SEPARATOR } else { separator };
            fits.push(((header.matches, split, rows_that_agree), separator, header.record.clone()));
        }
    }
    let Some((_, separator, header)) = fits.into_iter().max_by_key(|&(fit, ..)| fit) else {
        return Err(first_error.unwrap_or_else(|| text.source.error("the file is empty; export it again")));
    };
    Ok((header, separator))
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
            Err(cause) => Some(Err(Error::input(format!("{source}, line {line}: {cause}")))),
        }
    })))
}
