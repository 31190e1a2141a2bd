//! Warnings about input columns that can be read, but would mislead training.

use crate::data::columns::{Wild, is_code, missing_code};
use crate::data::dataset::{ColumnKind, Dataset};
use crate::data::io::Source;
use crate::data::strings::quote;
use crate::notices::warning;
use crate::settings::MISSING;

const MOST_NAMED: usize = 5;

/// Names codes for a missing value.
pub fn warn_of_columns(source: &Source, data: &Dataset) {
    let Some((columns, rows)) = data.table() else { return };
    // One pass along the rows finds the few columns that are worth a pass of their own.
    let mut has_code = vec![false; columns.len()];
    for row in rows.values.chunks(columns.len().max(1)) {
        has_code.iter_mut().zip(row).for_each(|(has_code, &value)| *has_code = *has_code || is_code(value));
    }
    let suspects =
        columns.iter().enumerate().filter(|&(index, column)| has_code[index] && column.kind == ColumnKind::Number);
    let values = |index: usize| (0..rows.len()).map(move |row| rows.row(row)[index]);
    let found = suspects.filter_map(|(index, column)| Some((index, column, missing_code(values(index))?)));
    for (index, column, Wild { values: codes, others: [least, most] }) in found.take(MOST_NAMED) {
        let code = codes[0];
        let first = data.origin.id(values(index).position(|value| value == code).unwrap_or(0));
        let count = values(index).filter(|&value| value == code).count();
        let finding =
            format!("{code} (in {count} rows, first in row {first}) is far from the other values, {least} to {most}");
        warning!(
            "missing_value_code",
            format!("{source}, column {}: {finding}", quote(&column.name)),
            format!("if it means no value, pass {}", MISSING.with(code))
        );
    }
}
