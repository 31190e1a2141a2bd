//! What the text of one cell means.

use std::borrow::Cow;

use super::{date, number};

/// Which way a file writes what can be written in two ways.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// `1,234.5`, or the month before the day.
    American,
    /// `1.234,5`, or the day before the month.
    European,
}

/// The value of a number or a date under each convention that can read it.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Both give this value.
    Plain(f64),
    /// Only one can read it, which shows how its column is written.
    Only(Convention, f64),
    /// `1,234` or `01/02/2024`.
    Ambiguous { american: f64, european: f64 },
}

impl Reading {
    pub fn of(american: Option<f64>, european: Option<f64>) -> Option<Self> {
        match (american, european) {
            (Some(american), Some(european)) if american != european => Some(Self::Ambiguous { american, european }),
            (Some(value), Some(_)) => Some(Self::Plain(value)),
            (Some(value), None) => Some(Self::Only(Convention::American, value)),
            (None, european) => european.map(|value| Self::Only(Convention::European, value)),
        }
    }

    pub fn value(self, convention: Convention) -> f64 {
        match (self, convention) {
            (Self::Plain(value) | Self::Only(_, value), _) => value,
            (Self::Ambiguous { american, .. }, Convention::American) => american,
            (Self::Ambiguous { european, .. }, Convention::European) => european,
        }
    }
}

/// A cell, judged without its column.
#[derive(Clone, Copy)]
pub enum Cell {
    /// Blank, or a mark for no value.
    Missing,
    /// Infinity, or a spreadsheet's error such as `#DIV/0!`.
    Failed,
    /// A number and its unit, which may be empty.
    Number(Reading, &'static str),
    Date(Reading),
    Boolean(bool),
    Word,
}

impl Cell {
    pub fn read(text: &str) -> Self {
        if let Some((reading, unit)) = number::read(text) {
            Self::Number(reading, unit)
        } else if is_absent(text) || is_any(text, &["na", "none", "missing", "-", "--", ".", "\u{2013}", "\u{2014}"]) {
            Self::Missing
        } else if is_any(text, &["true", "yes"]) {
            Self::Boolean(true)
        } else if is_any(text, &["false", "no"]) {
            Self::Boolean(false)
        } else if is_any(text, &["inf", "+inf", "-inf", "infinity", "-infinity"]) || is_spreadsheet_error(text) {
            Self::Failed
        } else {
            date::read(text).map_or(Self::Word, Self::Date)
        }
    }

    pub fn is_number(text: &str) -> bool {
        number::read(text).is_some()
    }
}

/// Whether a cell is missing even among categories, where `NA` and `none` may be names.
pub fn is_absent(text: &str) -> bool {
    is_any(text, &["", "?", "n/a", "n.a.", "#n/a", "nan", "-nan", "nat", "null", "<na>", "\\n"])
}

fn is_spreadsheet_error(text: &str) -> bool {
    text.starts_with('#') && text.ends_with(['!', '?']) && !text.contains(char::is_lowercase)
}

pub fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Users' text as a message shows it: quoted, on one line, and short.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Makes text safe in a CSV that a spreadsheet will open: what would run as a formula gets an apostrophe
/// before it, and numbers such as `-1` stay as they are. Reading a label file undoes it.
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if needs_escape(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unescape_cell(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_escape(rest)).unwrap_or(text)
}

/// Text that looks escaped already is escaped again, so that undoing it is exact.
fn needs_escape(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !bare.parse().is_ok_and(f64::is_finite)
}
