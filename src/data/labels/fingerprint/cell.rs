//! Hashes a cell by its meaning, so that `007`, `7.0` and `7,00` agree, as do two spellings of one date.

use unicode_normalization::UnicodeNormalization;

use super::digits::{combine, hash};
use crate::data::strings::{Cell, Convention, Notation, is_absent, is_any, unescape_cell};

/// How many bits of a number are hashed. `EXACT_BITS` keeps twelve digits, as programs differ in the last digits.
/// `COARSE_BITS` keeps five, which outlast a spreadsheet's rounding and a conversion to 32 bits.
const EXACT_BITS: u32 = 42;
const COARSE_BITS: u32 = 17;
/// A spreadsheet writes whole numbers from here on as `1.23E+11`.
const LONG_INTEGER: f64 = 1e11;

/// Both hashes are 0 for a blank cell.
#[derive(Clone, Copy, Default)]
pub struct CellHash {
    pub exact: u64,
    /// The hash of a number after rounding and without its unit, or of a time without its seconds.
    pub coarse: u64,
    /// Whether other programs often round such a cell, so that only the coarse hash may survive.
    pub is_fragile: bool,
    pub integer: Option<i64>,
}

/// How a column writes the numbers and the dates that countries write differently.
#[derive(Clone, Copy)]
pub struct Conventions {
    pub numbers: Convention,
    pub dates: Convention,
}

/// Hashes a cell of a file that has no conventions of its own.
pub fn of_text(text: &str) -> CellHash {
    of_cell(text, Conventions { numbers: Convention::American, dates: Convention::American })
}

pub fn of_cell(text: &str, conventions: Conventions) -> CellHash {
    // pandas reads `NA` and `None` as missing, and writes blanks for them.
    if is_absent(text) || is_any(text, &["na", "none"]) {
        return CellHash::default();
    }
    // The user's own marks for a missing cell are not applied, since those may differ from one command to the next.
    match Notation::default().read(unescape_cell(text)) {
        // A float cannot hold all the digits of a long code.
        _ if text.len() > 15 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            CellHash { is_fragile: true, ..of_bytes(text.as_bytes()) }
        }
        (Cell::Number(reading, ""), None) => of_number(reading.value(conventions.numbers)),
        (Cell::Number(reading, unit), None) => {
            let number = of_number(reading.value(conventions.numbers));
            CellHash { exact: combine(number.exact, hash(unit.as_bytes())), is_fragile: true, ..number }
        }
        (Cell::Date(reading), None) => {
            let seconds = reading.value(conventions.dates);
            let [exact, coarse] = [seconds, (seconds / 60.0).floor() * 60.0].map(|time| hash(&time.to_le_bytes()));
            CellHash { exact, coarse, is_fragile: exact != coarse, integer: None }
        }
        (Cell::Boolean(flag), _) => of_number(f64::from(u8::from(flag))),
        _ => of_words(unescape_cell(text)),
    }
}

/// Spaces, line ends and the way that accents are encoded do not count.
fn of_words(text: &str) -> CellHash {
    let spaced = Vec::from_iter(text.split_whitespace()).join(" ");
    of_bytes(if spaced.is_ascii() { spaced } else { spaced.nfc().collect() }.as_bytes())
}

pub fn of_bytes(bytes: &[u8]) -> CellHash {
    let exact = hash(bytes);
    CellHash { exact, coarse: exact, ..CellHash::default() }
}

pub fn of_number(value: f64) -> CellHash {
    if value.is_nan() {
        return CellHash::default();
    }
    let exact = if value.fract() == 0.0 { value } else { rounded(value, EXACT_BITS) };
    let is_whole = exact.fract() == 0.0;
    let coarse = if is_whole { exact } else { rounded(value, COARSE_BITS) };
    let has_many_digits = || format!("{value:.5e}").parse() != Ok(value);
    CellHash {
        // Adding 0.0 turns -0.0 into 0.0.
        exact: hash(&(exact + 0.0).to_le_bytes()),
        coarse: hash(&(coarse + 0.0).to_le_bytes()),
        is_fragile: if is_whole { exact.abs() >= LONG_INTEGER } else { has_many_digits() },
        integer: is_whole.then_some(exact as i64),
    }
}

/// Rounds in binary, because the decimals that people write often lie exactly between two shorter decimals.
fn rounded(value: f64, bits: u32) -> f64 {
    let dropped = f64::MANTISSA_DIGITS - bits;
    f64::from_bits((value.to_bits() + (1 << (dropped - 1))) >> dropped << dropped)
}
