//! CSV and its kin: cells between commas, semicolons, tabs or bars.

use std::io::{self, BufRead, Read};
use std::iter;

use csv::{ReaderBuilder, StringRecord};

use super::{Record, Records, header};
use crate::data::io::{Bytes, Text, limits};
use crate::data::strings::NameIndex;
use crate::{Error, Result};

/// Of separators that fit equally well the last wins: commas are the likeliest to occur inside cells.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The search for the header holds no more rows than fill this, however long they are.
const SAMPLE_BYTES: usize = 4 * limits::ROW_BYTES;
/// A byte that UTF-8 never holds.
const NO_SEPARATOR: u8 = 0xff;

/// What a separator makes of the header, least convincing first. Texts hold separators by chance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Split {
    Doubtful,
    /// One column of texts.
    Lone,
    Columns,
    LoneAndExpected,
}

pub fn header_and_separator(text: &Text, expected: &NameIndex, of_texts: bool) -> Result<(Record, u8)> {
    let (mut fits, mut first_error) = (Vec::new(), None);
    for separator in SEPARATORS {
        // An error here may only mean the wrong separator; with the right one it comes again when rows are read.
        let mut held = 0;
        let sample: Vec<Record> = records(text, separator)?
            .map_while(|row| row.map_err(|error| _ = first_error.get_or_insert(error)).ok())
            .filter(|row| row.filled().next().is_some())
            .take(header::SAMPLE_ROWS)
            .take_while(|row| {
                let before = held;
                held += row.bytes();
                before < SAMPLE_BYTES
            })
            .collect();
        if let Some(header) = header::find(&sample, expected) {
            let width = header.record.cells.len();
            let rows_that_agree = sample.iter().filter(|row| row.cells.len() == width).count();
            let below = || sample.iter().filter(|row| row.line > header.record.line);
            let is_regular = below().next().is_some() && below().all(|row| row.cells.len() == width);
            let split = match (of_texts, width, header.matches) {
                (true, 1, 0) => Split::Lone,
                (true, 1, _) => Split::LoneAndExpected,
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

pub fn records(text: &Text, separator: u8) -> Result<Records> {
    let regular = Regular {
        text: text.open()?,
        separator,
        state: State::RowStart,
        previous: 0,
        row_bytes: 0,
        spans_lines: false,
        has_run_on: false,
    };
    let mut reader = ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(regular);
    let (source, mut cells) = (text.source.clone(), StringRecord::new());
    Ok(Box::new(iter::from_fn(move || {
        let line = reader.position().line();
        match reader.read_record(&mut cells) {
            Ok(more) => more.then(|| Ok(Record { line, cells: cells.clone() })),
            Err(cause) => Some(Err(Error::input(format!("{source}, line {line}: {cause}")))),
        }
    })))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    RowStart,
    CellStart,
    Bare,
    Quoted,
    AfterQuote,
}

/// Evens out what the `csv` crate would misread without a word: it takes a quote after a space literally, lets an
/// open quote swallow the rest of the file, and miscounts lines at carriage returns and empty rows.
struct Regular {
    text: Bytes,
    separator: u8,
    state: State,
    previous: u8,
    row_bytes: usize,
    /// Whether this cell has a line break in quotes.
    spans_lines: bool,
    /// Whether such a cell went on past its closing quote: two stray quotes would join the rows between them.
    has_run_on: bool,
}

impl Read for Regular {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut written = 0;
        while written == 0 {
            if self.row_bytes > limits::ROW_BYTES {
                let limit = limits::ROW_BYTES >> 20;
                return Err(io::Error::other(format!(
                    "the row is over the limit of {limit} MiB; look for an open quote"
                )));
            }
            if self.has_run_on {
                return Err(io::Error::other(
                    "a quote is opened, and closed in mid-cell on a later line; close it, or remove it",
                ));
            }
            let input = self.text.fill_buf()?;
            if input.is_empty() && self.state == State::Quoted {
                return Err(io::Error::other("a quote is opened and never closed; close it, or remove it"));
            }
            // One byte may become two.
            let taken = input.len().min(output.len() / 2);
            if taken == 0 {
                break;
            }
            let mut rest = &input[..taken];
            while let Some((&byte, after)) = rest.split_first() {
                // Most of a table of numbers is runs that need nothing but copying.
                let is_unquoted = matches!(self.state, State::RowStart | State::CellStart) && !self.spans_lines;
                let is_plain = |byte: &&u8| !matches!(byte, b'"' | b' ' | b'\n' | b'\r');
                let plain = if is_unquoted { rest.iter().take_while(is_plain).count() } else { 0 };
                if plain > 0 {
                    output[written..][..plain].copy_from_slice(&rest[..plain]);
                    written += plain;
                    self.row_bytes += plain;
                    self.previous = rest[plain - 1];
                    self.state = if self.previous == self.separator { State::CellStart } else { State::Bare };
                    rest = &rest[plain..];
                    continue;
                }
                rest = after;
                let mut put = |byte| {
                    output[written] = byte;
                    written += 1;
                };
                let previous = std::mem::replace(&mut self.previous, byte);
                self.row_bytes += 1;
                self.state = match (self.state, byte) {
                    (State::Quoted, b'"') => State::AfterQuote,
                    (State::Quoted, _) => State::Quoted,
                    (_, b'\n') if previous == b'\r' => continue,
                    (state, b'\n' | b'\r') => {
                        if state == State::RowStart {
                            put(b' ');
                        }
                        put(b'\n');
                        (self.state, self.row_bytes, self.spans_lines) = (State::RowStart, 0, false);
                        continue;
                    }
                    _ if byte == self.separator => State::CellStart,
                    (State::Bare, _) => State::Bare,
                    (State::RowStart | State::CellStart, b' ') => continue,
                    (_, b'"') => State::Quoted,
                    _ => State::Bare,
                };
                match self.state {
                    State::Quoted => self.spans_lines |= matches!(byte, b'\n' | b'\r'),
                    State::CellStart => self.spans_lines = false,
                    // The rows before it are handed over first, so that the error names the right line.
                    State::Bare if self.spans_lines && !byte.is_ascii_whitespace() => {
                        self.has_run_on = true;
                        break;
                    }
                    _ => {}
                }
                put(byte);
            }
            self.text.consume(taken);
        }
        Ok(written)
    }
}
