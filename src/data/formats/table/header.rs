//! Finds the header below any titles, comments and group headings.

use super::Record;
use crate::data::strings::NameIndex;

/// How many of a table's first rows are searched, not counting empty ones.
pub const SAMPLE_ROWS: usize = 100;

pub struct Header<'a> {
    pub record: &'a Record,
    /// Its index among the first rows.
    pub index: usize,
    /// How many of the expected names it holds.
    pub matches: usize,
}

/// Finds the header among a table's first rows. It is the row with the most `expected` names. Ties go to a row that is
/// not a comment, then to a row that fills over half of the table's width, and then to the earliest.
pub fn find<'a>(sample: &'a [Record], expected: &NameIndex) -> Option<Header<'a>> {
    let filled = |row: &Record| row.filled().count();
    let width = sample.iter().map(filled).max()?;
    // The search ends at the first full row. Everything below it is data, where an expected name would be a
    // coincidence.
    let last = sample.iter().position(|row| filled(row) == width && !is_comment(row)).unwrap_or(sample.len() - 1);
    let matches = |row: &Record| row.filled().filter(|cell| expected.find(cell).is_some()).count();
    let candidates =
        sample[..=last].iter().enumerate().map(|(index, record)| Header { record, index, matches: matches(record) });
    // `max_by_key` takes the last of equal rows, so the order is reversed to get the earliest.
    candidates
        .rev()
        .max_by_key(|header| (header.matches, !is_comment(header.record), 2 * filled(header.record) > width))
}

/// Finds the first row of data in a table without a header. With `has_titles`, comments and lines of one cell may stand
/// above that row.
pub fn first_row(sample: &[Record], has_titles: bool) -> Option<Header<'_>> {
    let is_data = |row: &Record| !has_titles || (row.cells.len() > 1 && !is_comment(row) && row.get(0) != "#");
    let index = sample.iter().position(is_data).or_else(|| sample.iter().position(|row| !is_comment(row)))?;
    Some(Header { record: &sample[index], index, matches: 0 })
}

fn is_comment(row: &Record) -> bool {
    row.get(0).starts_with("# ")
}
