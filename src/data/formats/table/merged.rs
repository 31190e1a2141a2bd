//! Merged cells. A sheet stores their value only in the first cell, though it is shown for all.

use std::ops::RangeInclusive;

use calamine::Dimensions;

use super::record::Record;
use crate::data::io::limits;
use crate::ordering::OrderBy;

/// A merged range that reaches the current row.
struct OpenRange {
    last_line: u64,
    columns: RangeInclusive<usize>,
    value: String,
}

/// Copies each range's value down its first column and, in the rows of data below `header_line`, across. It returns
/// the first such row that changed, or `None` if the copies would take more than `room` bytes.
pub fn fill(rows: &mut [Record], mut ranges: Vec<Dimensions>, header_line: u64, mut room: u64) -> Option<Option<u64>> {
    ranges.order_by_key(|range| std::cmp::Reverse(range.start));
    let mut open = Vec::<OpenRange>::new();
    let mut first_filled = None;
    for row in rows {
        open.retain(|range| range.last_line >= row.line);
        while let Some(range) = ranges.pop_if(|range| u64::from(range.start.0) < row.line) {
            let columns = range.start.1 as usize..=(range.end.1 as usize).min(limits::COLUMNS - 1);
            let value = row.get(*columns.start());
            // A range that began in an empty row has no value.
            if u64::from(range.start.0) + 1 == row.line && !value.is_empty() {
                open.push(OpenRange { last_line: u64::from(range.end.0) + 1, columns, value: value.into() });
            }
        }
        if open.is_empty() {
            continue;
        }
        // A row with a single cell is the heading of a section or a footnote, which belongs to no column.
        let fills_across = row.line > header_line && row.filled().count() > 1;
        let mut cells = Vec::from_iter(row.iter());
        for range in &open {
            for column in range.columns.clone().take(if fills_across { usize::MAX } else { 1 }) {
                let added = (column + 1).saturating_sub(cells.len());
                room = room.checked_sub((range.value.len() + size_of::<usize>() * (added + 1)) as u64)?;
                cells.resize(cells.len() + added, "");
                if cells[column].is_empty() {
                    cells[column] = &range.value;
                    first_filled = first_filled.or(Some(row.line).filter(|&line| line > header_line));
                }
            }
        }
        row.cells = cells.into();
    }
    Some(first_filled)
}
