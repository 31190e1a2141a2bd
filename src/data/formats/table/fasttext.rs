//! fastText's format: one text per line, after its labels, as in `__label__good Works well`.

use std::io::{BufRead, Read};

use super::{Record, Records};
use crate::data::io::{DecodedText, limits};
use crate::{Error, Result};

const PREFIX: &str = "__label__";
/// The columns that it is read as.
pub const FASTTEXT_COLUMNS: [&str; 2] = ["label", "text"];

/// A table may have such labels in its first column, but then it has a header, or a separator after them.
pub fn begins(start: &[u8]) -> bool {
    let first_word = start.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    first_word.starts_with(PREFIX.as_bytes()) && !first_word.contains(&b',')
}

pub fn header() -> Record {
    Record { line: 1, cells: FASTTEXT_COLUMNS.into_iter().collect() }
}

/// A line without a label is an unlabeled text, and several labels are joined by commas. Blank lines are skipped.
pub fn records(text: &DecodedText) -> Result<Records> {
    let (source, mut lines, mut line) = (text.source.clone(), text.open()?, 0);
    Ok(Box::new(std::iter::from_fn(move || {
        let mut content = String::new();
        while content.trim().is_empty() {
            line += 1;
            content.clear();
            let problem = match (&mut lines).take(limits::ROW_BYTES as u64 + 1).read_line(&mut content) {
                Ok(0) => return None,
                Ok(..=limits::ROW_BYTES) => continue,
                Ok(_) => format!("it is over the limit of {} MiB; write one text per line", limits::ROW_BYTES >> 20),
                Err(cause) => cause.to_string(),
            };
            return Some(Err(Error::input(format!("{source}, line {line}: {problem}"))));
        }
        let (mut labels, mut rest) = (Vec::new(), content.trim());
        while let Some(labeled) = rest.strip_prefix(PREFIX) {
            let (label, after) = labeled.split_once(char::is_whitespace).unwrap_or((labeled, ""));
            labels.push(label);
            rest = after.trim_start();
        }
        Some(Ok(Record { line, cells: [&labels.join(",")[..], rest].into_iter().collect() }))
    })))
}
