//! The rules by which one table's cells are read, with the user's own marks for a missing cell.

use super::{Cell, Convention, Qualifier, is_absent, number, qualified};

#[derive(Clone, Default)]
pub struct Notation {
    missing: Vec<String>,
    /// The values of those marks that are numbers, so that `-9999` finds `-9999.0` too.
    missing_numbers: Vec<f64>,
}

impl Notation {
    pub fn new(missing: &[String]) -> Self {
        let missing_numbers = missing.iter().filter_map(|mark| value_of(mark)).collect();
        Self { missing: missing.iter().map(|mark| mark.to_lowercase()).collect(), missing_numbers }
    }

    /// Whether a cell is one of the user's marks.
    pub fn is_marked_missing(&self, text: &str) -> bool {
        !self.missing.is_empty()
            && (value_of(text).is_some_and(|value| self.missing_numbers.contains(&value))
                || self.missing.contains(&text.to_lowercase()))
    }

    /// For an array, whose cells are numbers already. It may hold them in 32 bits.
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

    pub fn read(&self, text: &str) -> (Cell, Option<Qualifier>) {
        match Cell::read(text) {
            _ if self.is_marked_missing(text) => (Cell::Missing, None),
            Cell::Word => qualified::read(text).unwrap_or((Cell::Word, None)),
            cell => (cell, None),
        }
    }
}

fn value_of(text: &str) -> Option<f64> {
    number::read(text).map(|(reading, _)| reading.value(Convention::American))
}
