//! A table's values as the cells of a written one.

use serde_json::{Value, json};

use crate::data::{Column, ColumnKind};

/// A number stays one, and a whole one has no decimal point.
pub(super) fn cell(column: &Column, value: f64) -> Value {
    match column.kind {
        ColumnKind::Number if value.fract() == 0.0 && value.abs() < 1e15 => json!(value as i64),
        ColumnKind::Number => json!(value),
        ColumnKind::Boolean | ColumnKind::Date { .. } | ColumnKind::Category(_) => json!(column.cell(value)),
    }
}
