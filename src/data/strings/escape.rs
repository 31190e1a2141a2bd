//! Keeps a spreadsheet from running the cells of a written CSV as formulas.

use std::borrow::Cow;

use serde_json::Value;

use super::Cell;
use crate::{Error, Result};

/// Makes text safe in a CSV that a spreadsheet will open: what would run as a formula gets an apostrophe
/// before it, and numbers such as `-1` stay as they are. Reading a label file undoes it.
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if needs_escape(text) { format!("'{text}").into() } else { text.into() }
}

/// Like [`escape_cell`], for rows that go back into a user's table. A number like `-1,5 mm` and a sign alone are safe
/// too, and stay as the table spells them.
pub fn escape_table_cell(text: &str) -> Cow<'_, str> {
    if Cell::is_number(text) || ["+", "-"].contains(&text) { text.into() } else { escape_cell(text) }
}

/// Rows as delimited text, with each cell of text passed through `escape`.
pub fn delimited(
    rows: impl IntoIterator<Item = Vec<Value>>,
    separator: u8,
    escape: fn(&str) -> Cow<'_, str>,
) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    let failed = |cause: &dyn std::fmt::Display| Error::Check(format!("cannot write the rows: {cause}"));
    let cell = |cell: Value| match cell {
        Value::Null => String::new(),
        Value::String(text) => escape(&text).into_owned(),
        number => number.to_string(),
    };
    rows.into_iter().try_for_each(|row| writer.write_record(row.into_iter().map(cell))).map_err(|it| failed(&it))?;
    writer.into_inner().map_err(|cause| failed(&cause))
}

/// Undoes [`escape_cell`].
pub fn unescape_cell(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_escape(rest)).unwrap_or(text)
}

/// Text that looks escaped already is escaped again, so that [`unescape_cell`] restores it exactly.
fn needs_escape(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !bare.parse().is_ok_and(f64::is_finite)
}
