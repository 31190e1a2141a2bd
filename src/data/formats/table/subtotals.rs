//! Subtotals in mid-table, such as `site A Total` below the rows of that site.
//!
//! A row counts as a subtotal only if it has such a name, and its numbers really are the sums or the means of the rows
//! above it.

use std::collections::BTreeSet;

use super::record::{Record, Records};
use super::summary::{Moments, Statistic, add_row, agrees_with, heading};
use crate::Result;
use crate::data::strings::is_any;

/// The first or the last word of a subtotal's name, as spreadsheets in several languages write it.
const WORDS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "result",
    "average",
    "mean",
    "summe",
    "zwischensumme",
    "ergebnis",
    "gesamt",
    "gesamtergebnis",
    "mittelwert",
    "sous-total",
    "somme",
    "totale",
    "totaal",
    "suma",
];
/// The most levels of nested subtotals, the grand total included. Names are sought in this many leading columns.
const MOST_LEVELS: usize = 4;

/// Whether a row is named like a subtotal.
pub fn has_total_name(row: &Record) -> bool {
    let is_named = |cell: &str| {
        let mut words = cell.trim_end_matches(':').split_ascii_whitespace();
        words.next().into_iter().chain(words.next_back()).any(|word| is_any(word, WORDS))
    };
    // This runs on every row, and most cells are numbers.
    row.iter().take(MOST_LEVELS).filter(|cell| !cell.bytes().all(|byte| byte <= b'9')).any(is_named)
}

/// The lines of the subtotals among all `rows`. There are none if only the last rows add up, as `summary.rs` handles
/// that case.
pub fn find(rows: Records) -> Result<BTreeSet<u64>> {
    // For each level, the columns of the rows since its last subtotal.
    let mut blocks = [const { Vec::<Moments>::new() }; MOST_LEVELS];
    let mut lines = BTreeSet::new();
    let mut is_followed_by_data = false;
    for row in rows {
        let row = row?;
        let adds_up =
            |block: &Vec<Moments>| [Statistic::Sum, Statistic::Mean].iter().any(|&it| agrees_with(&row, block, it));
        match has_total_name(&row).then(|| blocks.iter().position(adds_up)).flatten() {
            Some(level) => {
                lines.insert(row.line);
                blocks[..=level].iter_mut().for_each(Vec::clear);
            }
            None => {
                is_followed_by_data |=
                    !lines.is_empty() && !has_total_name(&row) && heading(&row).is_none() && row.filled().count() > 1;
                blocks.iter_mut().for_each(|block| add_row(block, &row));
            }
        }
    }
    Ok(if is_followed_by_data { lines } else { BTreeSet::new() })
}
