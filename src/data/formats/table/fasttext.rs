//! fastText's format: one text per line, after its labels, as in `__label__good Works well`.

use super::{Record, Records};
use crate::Result;
use crate::data::io::DecodedText;

const PREFIX: &str = "__label__";
/// A fastText file is read as a table with these columns.
pub const FASTTEXT_COLUMNS: [&str; 2] = ["label", "text"];

/// Whether text starts as a fastText file does. A CSV file may hold `__label__` too, but below a header or before a
/// comma.
pub fn begins(start: &[u8]) -> bool {
    let first_word = start.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    first_word.starts_with(PREFIX.as_bytes()) && !first_word.contains(&b',')
}

pub fn header() -> Record {
    Record { line: 1, cells: FASTTEXT_COLUMNS.into_iter().collect() }
}

/// A line without a label is an unlabeled text, and several labels are joined by commas. Blank lines are skipped.
pub fn records(text: &DecodedText) -> Result<Records> {
    Ok(Box::new(text.lines("text")?.map(|numbered| {
        let (line, content) = numbered?;
        let mut labels = Vec::new();
        let mut rest = content.trim();
        while let Some(labeled) = rest.strip_prefix(PREFIX) {
            let (label, after) = labeled.split_once(char::is_whitespace).unwrap_or((labeled, ""));
            labels.push(label);
            rest = after.trim_start();
        }
        Ok(Record { line, cells: [&labels.join(",")[..], rest].into_iter().collect() })
    })))
}
