//! A table's values as cells for output.

use serde_json::{Value, json};

use crate::data::{Column, ColumnKind, escape_cell, is_odd_spelling, unambiguous};

/// A number is written as a number, and a whole number has no decimal point.
pub(super) fn cell(column: &Column, value: f64) -> Value {
    match column.kind {
        ColumnKind::Number if value.fract() == 0.0 && value.abs() < 1e15 => json!(value as i64),
        ColumnKind::Number => json!(value),
        ColumnKind::Boolean | ColumnKind::Date { .. } | ColumnKind::Category(_) => json!(column.cell(value)),
    }
}

/// The cell for this `value`, spelled as the `text` in the data. If the output format has types, a number is written as
/// a number, unless that would lose something, as for `030`.
pub(super) fn written_cell(column: &Column, value: f64, text: &str, is_text: bool) -> Value {
    // Workbooks and JSON have no spelling to keep, and a text like `-1,5` would have to be escaped with an apostrophe.
    let is_plain = text == unambiguous(value) || escape_cell(text) != text;
    let stays_a_number = column.kind == ColumnKind::Number && (is_plain || !is_text && !is_odd_spelling(text));
    if stays_a_number || value.is_nan() && !is_text { cell(column, value) } else { json!(text) }
}
