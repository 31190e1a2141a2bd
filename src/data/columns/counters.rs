//! Finds a column that only numbers the repeated measurements of each sample. Such a column makes replicate rows look
//! different.

use std::collections::HashMap;

use crate::Key;
use crate::data::dataset::{Column, ColumnKind, Rows};
use crate::data::strings::is_any;

const NAMES: &[&str] =
    &["rep", "reps", "replicate", "replication", "repeat", "repetition", "trial", "run", "measurement"];
/// Only this many rows are looked at.
const MOST_ROWS: usize = 5000;

/// Finds a replicate counter: a column of integers without which most of the `chosen` rows would have duplicates.
///
/// In a factorial experiment every column passes that test. So a column must also be named like a counter, or else be
/// the only candidate and go up in steps of 1.
pub fn counter_column<'a>(columns: &'a [Column], rows: &Rows, chosen: &[usize]) -> Option<&'a Column> {
    let chosen = &chosen[..chosen.len().min(MOST_ROWS)];
    let hash = |row: usize, column: usize| Key((rows.row(row)[column] + 0.0).to_bits()).at(column).0;
    // A row's hash is a sum, so hashing the row without one cell takes only a subtraction.
    let sums =
        Vec::from_iter(chosen.iter().map(|&row| (0..rows.columns).fold(0, |sum, c| hash(row, c).wrapping_add(sum))));
    let mut candidates = Vec::new();
    for (index, column) in columns.iter().enumerate().filter(|_| columns.len() > 1) {
        if !chosen.iter().all(|&row| rows.row(row)[index].fract() == 0.0) {
            continue;
        }
        let mut sets = HashMap::<u64, Vec<f64>>::new();
        for (&row, sum) in chosen.iter().zip(&sums) {
            sets.entry(sum.wrapping_sub(hash(row, index))).or_default().push(rows.row(row)[index]);
        }
        sets.values_mut().for_each(|set| set.sort_by(f64::total_cmp));
        let most_rows_have = |step: fn(f64) -> bool| {
            let fits = |set: &&Vec<f64>| set.len() > 1 && set.windows(2).all(|pair| step(pair[1] - pair[0]));
            sets.len() > 3 && 2 * sets.values().filter(fits).map(Vec::len).sum::<usize>() > chosen.len()
        };
        if most_rows_have(|step| step > 0.0) {
            candidates.push((column, column.kind == ColumnKind::Number && most_rows_have(|step| step == 1.0)));
        }
    }
    let is_named = |column: &&Column| column.name.split(|c: char| !c.is_alphabetic()).any(|word| is_any(word, NAMES));
    let only = if let [(column, true)] = candidates[..] { Some(column) } else { None };
    candidates.into_iter().map(|(column, _)| column).find(is_named).or(only)
}
