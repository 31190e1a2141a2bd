//! Keeps a spreadsheet from running the cells of a written CSV as formulas.

use std::borrow::Cow;

use super::Cell;

/// Makes text safe in a CSV that a spreadsheet will open: what would run as a formula gets an apostrophe
/// before it, and numbers such as `-1` stay as they are. Reading a label file undoes it.
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if needs_escape(text) { format!("'{text}").into() } else { text.into() }
}

/// Whether a cell is safe as it is, though [`escape_cell`] may not think so: a number like `-1,5 mm`, or a sign alone.
pub fn is_inert(text: &str) -> bool {
    Cell::is_number(text) || ["+", "-"].contains(&text) || !needs_escape(text)
}

/// Undoes [`escape_cell`].
pub fn unescape_cell(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_escape(rest)).unwrap_or(text)
}

/// Text that looks escaped already is escaped again, so that undoing it is exact.
fn needs_escape(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !bare.parse().is_ok_and(f64::is_finite)
}
