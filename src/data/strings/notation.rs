//! The rules by which one table's cells are read, with the user's own marks for a missing cell.

use super::{Cell, Qualifier, Reading, date, duration, is_absent, number, qualified, unescape_cell};

#[derive(Clone, Default)]
pub struct Notation {
    missing: Vec<String>,
    /// The values of the numeric marks in `missing`, so that `-9999` finds `-9999.0` too.
    missing_numbers: Vec<f64>,
    /// See [`ReadOptions::basic_reading`](crate::data::ReadOptions::basic_reading).
    pub is_basic: bool,
}

impl Notation {
    pub fn new(missing: &[String]) -> Self {
        let missing_numbers = missing.iter().filter_map(|mark| number::value(mark)).collect();
        Self { missing: missing.iter().map(|mark| mark.to_lowercase()).collect(), missing_numbers, is_basic: false }
    }

    pub fn basic(self, is_basic: bool) -> Self {
        Self { is_basic, ..self }
    }

    /// Whether a cell is one of the user's marks.
    pub fn is_marked_missing(&self, text: &str) -> bool {
        !self.missing.is_empty()
            && (number::value(text).is_some_and(|value| self.missing_numbers.contains(&value))
                || self.missing.contains(&text.to_lowercase()))
    }

    /// Replaces the user's numeric marks by NaN in an array's values. The array may have rounded a mark to 32 bits.
    pub fn blank_missing_codes(&self, values: &mut [f64]) {
        for &code in &self.missing_numbers {
            let is_code = |value: &&mut f64| [code, f64::from(code as f32)].contains(value);
            values.iter_mut().filter(is_code).for_each(|value| *value = f64::NAN);
        }
    }

    /// Whether a cell in a column of categories is missing.
    pub fn is_absent(&self, text: &str) -> bool {
        is_absent(text) || self.is_marked_missing(text)
    }

    /// A name without the apostrophe that `escape_cell` adds, since rows that scant wrote may have joined the data.
    pub fn unescaped<'a>(&self, text: &'a str) -> &'a str {
        if self.is_basic { text } else { unescape_cell(text) }
    }

    #[inline]
    pub fn read(&self, text: &str) -> (Cell, Option<Qualifier>) {
        match number::read_plain(text).filter(|_| self.missing.is_empty()) {
            Some(reading) => (Cell::Number(reading, ""), None),
            None => self.read_any(text),
        }
    }

    fn read_any(&self, text: &str) -> (Cell, Option<Qualifier>) {
        match Cell::read(text) {
            _ if self.is_marked_missing(text) => (Cell::Missing, None),
            Cell::Word => qualified::read(text).unwrap_or_else(|| match duration::read(text) {
                _ if self.is_basic => (Cell::Word, None),
                Some((seconds, spelling)) => (Cell::Number(Reading::Plain(seconds), spelling), None),
                None if date::is_placeholder(text) => (Cell::Failed, None),
                None => (Cell::Word, None),
            }),
            cell => (cell, None),
        }
    }
}
