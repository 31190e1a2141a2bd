//! What the text of one cell means.

use super::{Reading, date, number};

/// The text of a workbook's cell that holds a formula without its value. It reads as a spreadsheet's error.
pub const UNCOMPUTED: &str = "#UNCOMPUTED!";

/// What a cell holds, judged from its own text without regard to the rest of its column.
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
    /// Any other text.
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

/// Whether a cell counts as missing even in a column of categories. That is a shorter list than for numbers, because
/// `NA` and `none` may be the names of categories.
pub fn is_absent(text: &str) -> bool {
    is_any(text, &["", "?", "n/a", "n.a.", "#n/a", "nan", "-nan", "nat", "null", "<na>", "\\n"])
}

fn is_spreadsheet_error(text: &str) -> bool {
    text.starts_with('#') && text.ends_with(['!', '?']) && !text.contains(char::is_lowercase)
}

/// Whether `text` is one of `words`, ignoring ASCII case.
pub fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Removes white space from both ends, and the invisible characters that exports and web pages leave there.
#[inline]
pub fn trim(text: &str) -> &str {
    let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_visible(text.as_bytes().first()) && is_visible(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}
