//! CSV and its kin: cells between commas, semicolons, tabs or bars.

use std::io::{self, BufRead, Read};
use std::iter;

use csv::{ReaderBuilder, StringRecord};

use super::{Body, Record, Records, Table, TableName, header};
use crate::data::cells::NameIndex;
use crate::data::limits;
use crate::data::source::{Bytes, Text};
use crate::{Error, Result};

/// Of separators that fit equally well the last wins: commas are the likeliest to occur inside cells.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

pub fn open(text: Text, expected: &NameIndex) -> Result<Table> {
    let (mut fits, mut first_error) = (Vec::new(), None);
    for separator in SEPARATORS {
        // An error here may only mean the wrong separator; with the right one it comes again when rows are read.
        let sample: Vec<Record> = records(&text, separator)?
            .map_while(|row| row.map_err(|error| _ = first_error.get_or_insert(error)).ok())
            .filter(|row| row.filled().next().is_some())
            .take(header::SAMPLE_ROWS)
            .collect();
        if let Some(header) = header::find(&sample, expected) {
            let width = header.record.cells.len();
            let rows_that_agree = sample.iter().filter(|row| row.cells.len() == width).count();
            fits.push(((header.matches, width > 1, rows_that_agree), separator, header.record.clone()));
        }
    }
    let Some((_, separator, header)) = fits.into_iter().max_by_key(|&(fit, ..)| fit) else {
        return Err(first_error.unwrap_or_else(|| text.source.error("the file is empty; export it again")));
    };
    Table::new(TableName::new(&text.source, "line"), &header, Body::Delimited(text, separator), Some(expected))
}

pub fn records(text: &Text, separator: u8) -> Result<Records> {
    let regular = Regular { text: text.open()?, separator, state: State::RowStart, previous: 0, row_bytes: 0 };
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
            let input = self.text.fill_buf()?;
            if input.is_empty() && self.state == State::Quoted {
                return Err(io::Error::other("a quote is opened and never closed; close it, or remove it"));
            }
            // One byte may become two.
            let taken = input.len().min(output.len() / 2);
            if taken == 0 {
                break;
            }
            let mut put = |byte| {
                output[written] = byte;
                written += 1;
            };
            for &byte in &input[..taken] {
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
                        (self.state, self.row_bytes) = (State::RowStart, 0);
                        continue;
                    }
                    _ if byte == self.separator => State::CellStart,
                    (State::Bare, _) => State::Bare,
                    (State::RowStart | State::CellStart, b' ') => continue,
                    (_, b'"') => State::Quoted,
                    _ => State::Bare,
                };
                put(byte);
            }
            self.text.consume(taken);
        }
        Ok(written)
    }
}
