//! A table's values as the cells of a written one.

use serde_json::{Value, json};

use crate::data::{Column, ColumnKind, escape_cell, is_odd_spelling, unambiguous};

/// A number stays one, and a whole one has no decimal point.
pub(super) fn cell(column: &Column, value: f64) -> Value {
    match column.kind {
        ColumnKind::Number if value.fract() == 0.0 && value.abs() < 1e15 => json!(value as i64),
        ColumnKind::Number => json!(value),
        ColumnKind::Boolean | ColumnKind::Date { .. } | ColumnKind::Category(_) => json!(column.cell(value)),
    }
}

/// A cell with this `value`, as the `text` that the data has for it. Where the format has types, a number stays one, unless
/// that would lose something, as for `030`.
pub(super) fn written_cell(column: &Column, value: f64, text: &str, is_text: bool) -> Value {
    // Workbooks and JSON have no spellings of their own, and `-1,5` would need an apostrophe before it.
    let is_plain = text == unambiguous(value) || escape_cell(text) != text;
    let stays_a_number = column.kind == ColumnKind::Number && (is_plain || !is_text && !is_odd_spelling(text));
    if stays_a_number || value.is_nan() && !is_text { cell(column, value) } else { json!(text) }
}
