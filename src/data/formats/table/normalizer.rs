//! Corrects delimited text before the `csv` crate parses it.
//!
//! That crate silently misreads three things. It takes a quote after a space literally, it lets an open quote swallow
//! the rest of the file, and it miscounts lines at carriage returns and empty rows.
//!
//! One pass of `csv-core` cannot replace this file. It has the same three faults and hides its state, so it would have
//! to be fed one cell at a time. That takes nearly as much code, and splits rows of numbers half as fast.

use std::io::{self, BufRead, Read};

use crate::data::io::{Bytes, limits};

/// Where in a row the last byte was.
#[derive(Clone, Copy, PartialEq)]
enum State {
    RowStart,
    CellStart,
    Unquoted,
    Quoted,
    AfterQuote,
}

/// A reader that drops the spaces before a cell, ends every row with `\n`, writes a space into each empty row so that
/// it is counted, and fails at a stray quote or an overlong row.
pub struct Normalizer {
    text: Bytes,
    separator: u8,
    state: State,
    previous: u8,
    row_bytes: usize,
    /// Whether this cell has a line break in quotes.
    spans_lines: bool,
    /// Whether a cell with a line break went on past its closing quote. That is the sign of two stray quotes, which
    /// would join all the rows between them into one cell.
    has_stray_quotes: bool,
}

impl Normalizer {
    pub fn new(text: Bytes, separator: u8) -> Self {
        let state = State::RowStart;
        Self { text, separator, state, previous: 0, row_bytes: 0, spans_lines: false, has_stray_quotes: false }
    }
}

impl Read for Normalizer {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let refuse = |problem: &str| Err(io::Error::other(problem));
        let mut written = 0;
        while written == 0 {
            if self.row_bytes > limits::ROW_BYTES {
                let limit = limits::ROW_BYTES >> 20;
                return refuse(&format!("the row is over the limit of {limit} MiB; look for an open quote"));
            }
            if self.has_stray_quotes {
                return refuse("a quote is opened, and closed in mid-cell on a later line; close it, or remove it");
            }
            let input = self.text.fill_buf()?;
            if input.is_empty() && self.state == State::Quoted {
                return refuse("a quote is opened and never closed; close it, or remove it");
            }
            // The end of an empty row becomes two bytes, so only half of the output can be promised.
            let taken = input.len().min(output.len() / 2);
            if taken == 0 {
                break;
            }
            let mut rest = &input[..taken];
            while let Some((&byte, after)) = rest.split_first() {
                // A fast path: a table of numbers is mostly long runs without quotes, spaces or line breaks, which are
                // just copied.
                let is_at_cell_start = matches!(self.state, State::RowStart | State::CellStart) && !self.spans_lines;
                let is_plain = |byte: &&u8| !matches!(byte, b'"' | b' ' | b'\n' | b'\r');
                let plain = if is_at_cell_start { rest.iter().take_while(is_plain).count() } else { 0 };
                if plain > 0 {
                    output[written..][..plain].copy_from_slice(&rest[..plain]);
                    written += plain;
                    self.row_bytes += plain;
                    self.previous = rest[plain - 1];
                    self.state = if self.previous == self.separator { State::CellStart } else { State::Unquoted };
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
                    (State::RowStart | State::CellStart, b' ') => continue,
                    _ if byte == self.separator => State::CellStart,
                    (State::Unquoted, _) => State::Unquoted,
                    (_, b'"') => State::Quoted,
                    (State::RowStart | State::CellStart | State::AfterQuote, _) => State::Unquoted,
                };
                match self.state {
                    State::Quoted => self.spans_lines |= matches!(byte, b'\n' | b'\r'),
                    State::CellStart => self.spans_lines = false,
                    // The error is raised on the next call, after the rows before this one have been handed over, so
                    // that it names the right line.
                    State::Unquoted if self.spans_lines && !byte.is_ascii_whitespace() => {
                        self.has_stray_quotes = true;
                        break;
                    }
                    State::RowStart | State::Unquoted | State::AfterQuote => {}
                }
                put(byte);
            }
            self.text.consume(taken);
        }
        Ok(written)
    }
}
