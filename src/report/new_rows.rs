//! The rows of a design, formatted like the table that they will be appended to.

use serde_json::{Value, json};

use super::cells::cell;
use crate::data::{ColumnKind, Form, NewCell, is_odd_spelling, unambiguous};
use crate::recipes::Design;

/// `separator` is the delimiter of the text file that the rows go into, or `None` for a format with typed numbers.
pub(crate) fn new_rows(form: &Form, design: &Design, separator: Option<u8>) -> Vec<Vec<Value>> {
    let Design { columns, rows, .. } = design;
    let write = |row: usize, field: &NewCell| match field {
        NewCell::Blank => Value::Null,
        NewCell::Same(text) => json!(text),
        NewCell::Serial { prefix, next, digits: ..=1 } if prefix.is_empty() => json!(next + row as u64),
        NewCell::Serial { prefix, next, digits } => json!(format!("{prefix}{:0digits$}", next + row as u64)),
        NewCell::Input { index, around: [before, after], flags, spellings } => {
            let column = &columns[*index];
            let value = rows.row(row)[*index];
            let of_data = spellings.iter().find(|(own, _)| *own == value).map(|(_, spelling)| spelling.clone());
            let of_space = || design.cell(row, *index).filter(|spelling| is_odd_spelling(spelling));
            match (&column.kind, of_data.or_else(of_space)) {
                _ if value.is_nan() => Value::Null,
                (ColumnKind::Number | ColumnKind::Date { .. }, Some(spelling)) => json!(spelling),
                (ColumnKind::Boolean, _) => json!(flags[usize::from(value != 0.0)]),
                (ColumnKind::Number, _) if separator.is_some() || !(before.is_empty() && after.is_empty()) => {
                    // Only in a comma-separated file is 1.234 sure not to mean 1234.
                    let is_plain = separator == Some(b',') && !form.has_decimal_comma;
                    let digits = if is_plain { value.to_string() } else { unambiguous(value) };
                    let digits = if form.has_decimal_comma { digits.replace('.', ",") } else { digits };
                    json!(format!("{before}{digits}{after}"))
                }
                (ColumnKind::Number, _) => cell(column, value),
                (ColumnKind::Date { .. } | ColumnKind::Category(_), _) => json!(design.cell(row, *index)),
            }
        }
    };
    (0..rows.len()).map(|row| form.columns.iter().map(|(_, field)| write(row, field)).collect()).collect()
}
