//! The columns that predict the target by themselves.

use std::collections::HashSet;

use super::findings::Leak;
use crate::data::columns::{explained, repeats_target};
use crate::data::dataset::{Column, Dataset, Examples, Input};

/// A column that explains this share of the target by itself is reported as a leak.
const SUSPECT: f64 = 0.9;

/// Only `with_repeats` does it list the columns that all but equal the target.
pub fn leaks(data: &Dataset, labeled: &[usize], with_repeats: bool) -> Vec<Leak> {
    let (Input::Table(columns), Examples::Rows(rows)) = (&data.schema.input, &data.examples) else { return Vec::new() };
    // Duplicate rows are neighbours in the order of every column and share their label, so they would make every column
    // look like a leak. Only one of each is used.
    let mut seen = HashSet::new();
    let distinct = Vec::from_iter(labeled.iter().copied().filter(|&i| seen.insert(data.examples.fingerprint(i))));
    let leak = |(index, column): (usize, &Column)| {
        let value = |i: usize| rows.row(i)[index];
        let repeats = repeats_target(labeled, value, &data.labels);
        let explained = explained(&distinct, value, &data.labels).max(if repeats { 0.99 } else { 0.0 });
        (explained >= SUSPECT && (with_repeats || !repeats)).then(|| Leak { column: column.name.clone(), explained })
    };
    columns.iter().enumerate().filter_map(leak).collect()
}
