//! What `check` says of a table's columns: the role of each, and which predict the target by themselves.

use std::collections::HashSet;

use super::findings::{ColumnReport, Leak};
use crate::data::columns::{explained, repeats_target};
use crate::data::dataset::{Column, ColumnKind, Dataset, Rows, Skipped};
use crate::data::load::ReadOptions;
use crate::data::strings::list;

/// A column that explains this share of the target by itself is reported as a leak.
const SUSPECT: f64 = 0.9;

/// The columns that predict the target by themselves. Columns that all but equal the target are listed only if
/// `with_repeats` is set.
pub fn leaks(data: &Dataset, labeled: &[usize], with_repeats: bool) -> Vec<Leak> {
    let (columns, rows) = data.cells();
    if columns.is_empty() {
        return Vec::new();
    }
    // Duplicate rows are neighbours in the order of every column and share their label, so they would make every column
    // look like a leak. Only the first row of each set of duplicates is used.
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

pub fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.filter(|value| !value.is_nan()).map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

pub fn roles(data: &Dataset, options: &ReadOptions) -> Vec<ColumnReport> {
    let with_role =
        |name: &String, role| ColumnReport { name: name.clone(), role, kind: None, missing: None, note: String::new() };
    let text = &data.schema.input.text_column().cloned();
    let series = data.schema.input.series_columns();
    let recording = &series.and_then(|columns| columns.recording.clone());
    let order = &series.and_then(|columns| Some(columns.order.as_ref()?.name.clone()));
    let named = [
        (&data.schema.target, "target"),
        (recording, "series"),
        (order, "order"),
        (&data.schema.id, "id"),
        (&data.schema.group, "group"),
        (text, "text"),
    ];
    let mut all: Vec<_> = named.into_iter().filter_map(|(name, role)| Some(with_role(name.as_ref()?, role))).collect();
    all.extend(series.iter().flat_map(|columns| &columns.channels).map(|column| with_role(&column.name, "channel")));
    all.extend(data.schema.input.text_columns().iter().map(|name| with_role(name, "text")));
    let inputs = data.schema.input.columns().iter().enumerate();
    all.extend(inputs.map(|(index, column)| input(column, data.examples.cells(), index)));
    all.extend(options.ignore.iter().map(|name| with_role(name, "ignored")));
    let left_out =
        |column: &Skipped| ColumnReport { note: column.reason.clone(), ..with_role(&column.name, "left out") };
    all.extend(data.origin.left_out.iter().map(left_out));
    all
}

fn input(column: &Column, rows: &Rows, index: usize) -> ColumnReport {
    let values = || (0..rows.len()).map(|i| rows.row(i)[index]);
    let span = range(values()).map_or(String::new(), |ends| ends.map(|end| column.kind.show(end)).join(" to "));
    let (kind, note) = match &column.kind {
        ColumnKind::Number => ("number", span),
        ColumnKind::Boolean => ("boolean", String::new()),
        ColumnKind::Date { .. } => ("date", span),
        ColumnKind::Category(levels) => ("category", list(levels)),
    };
    let missing = Some(values().filter(|value| value.is_nan()).count());
    ColumnReport { name: column.name.clone(), role: "input", kind: Some(kind), missing, note }
}
