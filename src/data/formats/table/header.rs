//! Finds the header below any titles, comments and group headings.

use super::Record;
use crate::data::strings::NameIndex;

/// How many rows that are not empty are searched.
pub const SAMPLE_ROWS: usize = 100;

pub struct Header<'a> {
    pub record: &'a Record,
    /// How many of the expected names it holds.
    pub matches: usize,
}

/// The header among a table's first rows: the first that holds most of the expected names and spans the table.
pub fn find<'a>(sample: &'a [Record], expected: &NameIndex) -> Option<Header<'a>> {
    let filled = |row: &Record| row.filled().count();
    let width = sample.iter().map(filled).max()?;
    let is_comment = |row: &Record| row.get(0).starts_with("# ");
    // Below a full row comes data, where an expected name would be a coincidence.
    let last = sample.iter().position(|row| filled(row) == width && !is_comment(row)).unwrap_or(sample.len() - 1);
    let candidates = sample[..=last]
        .iter()
        .map(|record| Header { record, matches: record.filled().filter(|cell| expected.find(cell).is_some()).count() });
    // Of equals, `max_by_key` takes the last.
    candidates
        .rev()
        .max_by_key(|header| (header.matches, !is_comment(header.record), 2 * filled(header.record) > width))
}
