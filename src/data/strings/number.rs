//! Numbers as people and spreadsheets write them.

use std::borrow::Cow;

use super::{Convention, Reading};

const CURRENCIES: &[&str] = &["$", "€", "£", "¥", "₹", "USD", "EUR", "GBP", "CHF"];

/// Only these units are recognised, so that a code like `3B` is not taken for a number.
const UNITS: &[&str] = &[
    "%", "°", "°C", "°F", "mg", "g", "kg", "lb", "lbs", "oz", "mm", "cm", "m", "km", "ft", "mi", "m²", "m2", "ha",
    "ml", "mL", "l", "ms", "s", "min", "h", "days", "months", "years", "km/h", "m/s", "mph", "Hz", "kW", "kWh", "MB",
    "GB",
];

pub fn is_currency(unit: &str) -> bool {
    CURRENCIES.contains(&unit)
}

/// Reads a finite number and its unit, which is empty if there is none.
pub fn read(text: &str) -> Option<(Reading, &'static str)> {
    let may_be_decorated = || text.len() <= 100 && text.contains(char::is_numeric) && text.parse::<f64>().is_err();
    match read_plain(text) {
        Some(reading) => Some((reading, "")),
        None => may_be_decorated().then(|| read_decorated(text))?,
    }
}

/// Reads a finite number as programs write it. Most cells of most tables are such.
#[inline]
pub fn read_plain(text: &str) -> Option<Reading> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    Some(match text.bytes().position(|byte| byte == b'.') {
        None => Reading::Plain(value),
        Some(point) if text.len() == point + 4 && is_grouped(text.trim_start_matches(['-', '+']), '.') => {
            Reading::Ambiguous { american: value, european: (value * 1000.0).round() }
        }
        Some(_) => Reading::Only(Convention::American, value),
    })
}

/// The value of a number without its unit. An ambiguous number such as `1,234` is read the American way.
pub fn value(text: &str) -> Option<f64> {
    read(text).map(|(reading, _)| reading.value(Convention::American))
}

/// Writes a number that was stored as a number, as in JSON or a workbook, so that [`read`] cannot mistake it. `1.234`
/// could mean 1234 in Europe, so it becomes `1.2340`.
pub fn unambiguous(number: impl ToString) -> String {
    let text = number.to_string();
    if matches!(read(&text), Some((Reading::Ambiguous { .. }, _))) { text + "0" } else { text }
}

/// Whether this text cannot be reproduced by formatting a number, under any convention and with any unit. Examples are
/// `030`, times and dates.
pub fn is_odd_spelling(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) || read(text).is_none()
}

/// Reads a number that a person has typed. `has_decimal_comma` says whether their data writes numbers like `1,5`.
pub fn typed_number(text: &str, has_decimal_comma: bool) -> Result<f64, String> {
    let (text, shown) = (text.trim(), super::quoting::quote(text));
    let convention = if has_decimal_comma { Convention::European } else { Convention::American };
    match read(text) {
        Some((Reading::Ambiguous { .. }, _)) if text.contains(',') && !has_decimal_comma => {
            Err(format!("the comma in {shown} may mark decimals or thousands; use a point, or leave it out"))
        }
        Some((reading, "")) if reading.value(convention).is_finite() => Ok(reading.value(convention)),
        Some(_) | None => Err(format!("{shown} is not a plain number; type one like 12.5, without a unit")),
    }
}

/// Reads a number that Rust's parser rejects: one with a unit, thousands marks, a decimal comma or an unusual sign. The
/// sign may stand on either side of a currency, as in `-$5` and `$-5`.
fn read_decorated(text: &str) -> Option<(Reading, &'static str)> {
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.chars().map(to_ascii).collect() };
    let (sign_outside, rest) = split_sign(&text);
    let (rest, unit) = split_unit(rest);
    let (sign_inside, digits) = split_sign(rest);
    if sign_outside < 0.0 && sign_inside < 0.0 {
        return None;
    }
    let signed = |decimal, group| unsigned(digits, decimal, group).map(|value| sign_outside * sign_inside * value);
    Some((Reading::of(signed('.', ','), signed(',', '.'))?, unit))
}

fn to_ascii(c: char) -> char {
    match c {
        '\u{2212}' | '\u{2013}' => '-',
        '\u{2019}' => '\'',
        // The full-width forms of ASCII.
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// The sign, as 1 or -1, and the text without it. Accountants write -5 as `(5)` or `5-`.
fn split_sign(text: &str) -> (f64, &str) {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match bracketed.or(text.strip_prefix('-')).or(text.strip_suffix('-')) {
        Some(rest) => (-1.0, rest.trim()),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn split_unit(text: &str) -> (&str, &'static str) {
    let is_digit = |c: char| c.is_ascii_digit();
    // Most numbers have no unit and skip the search. `m2` is the only unit that ends in a digit.
    if text.starts_with(is_digit) && text.ends_with(is_digit) && !text.contains('m') {
        return (text, "");
    }
    let before = CURRENCIES.iter().filter_map(|&unit| Some((text.strip_prefix(unit)?.trim(), unit)));
    let after = CURRENCIES.iter().chain(UNITS).filter_map(|&unit| Some((text.strip_suffix(unit)?.trim(), unit)));
    before.chain(after).max_by_key(|(_, unit)| unit.len()).unwrap_or((text, ""))
}

/// Parses digits with this `decimal` mark. Thousands may be set off by `group`, a space or an apostrophe.
fn unsigned(text: &str, decimal: char, group: char) -> Option<f64> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let plain = match [group, ' ', '\''].into_iter().find(|&mark| whole.contains(mark)) {
        Some(mark) if is_grouped(whole, mark) => format!("{}.{fraction}", whole.replace(mark, "")),
        Some(_) => return None,
        None => text.replacen(decimal, ".", 1),
    };
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Whether `mark` splits digits into thousands, or into lakhs as in `12,34,567`.
fn is_grouped(digits: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = digits.split(mark);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first))
        && groups.next_back().is_some_and(|last| last.len() == 3 && is_digits(last))
        && groups.all(|group| (group.len() == 3 || (group.len() == 2 && mark == ',')) && is_digits(group))
}
