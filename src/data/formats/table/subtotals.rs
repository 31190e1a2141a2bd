//! Subtotals in mid-table, such as `site A Total` below the rows of that site.
//!
//! A row is one only if it is named like one, and its numbers really are the sums or the means of the rows above it.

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
/// Subtotals may be nested so deeply, the grand total included. Their names stand in as many of the first columns.
const MOST_LEVELS: usize = 4;

/// Whether a row is named like a subtotal.
pub fn may_be_one(row: &Record) -> bool {
    let is_named = |cell: &str| {
        let mut words = cell.trim_end_matches(':').split_ascii_whitespace();
        words.next().into_iter().chain(words.next_back()).any(|word| is_any(word, WORDS))
    };
    row.iter().take(MOST_LEVELS).any(is_named)
}

/// The lines of the subtotals among all `rows`. There are none if only the last rows add up: those are a summary.
pub fn find(rows: Records) -> Result<BTreeSet<u64>> {
    // For each level, the columns of the rows since its last subtotal.
    let mut blocks = [const { Vec::<Moments>::new() }; MOST_LEVELS];
    let mut lines = BTreeSet::new();
    let mut is_followed_by_data = false;
    for row in rows {
        let row = row?;
        let adds_up =
            |block: &Vec<Moments>| [Statistic::Sum, Statistic::Mean].iter().any(|&it| agrees_with(&row, block, it));
        match may_be_one(&row).then(|| blocks.iter().position(adds_up)).flatten() {
            Some(level) => {
                lines.insert(row.line);
                blocks[..=level].iter_mut().for_each(Vec::clear);
            }
            None => {
                is_followed_by_data |=
                    !lines.is_empty() && !may_be_one(&row) && heading(&row).is_none() && row.filled().count() > 1;
                blocks.iter_mut().for_each(|block| add_row(block, &row));
            }
        }
    }
    Ok(if is_followed_by_data { lines } else { BTreeSet::new() })
}
