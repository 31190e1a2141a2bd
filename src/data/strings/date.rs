//! Dates and times as people and spreadsheets write them, in seconds since 1970.

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};

use super::Reading;

/// In chrono, a space matches any run of spaces and `%B` matches short month names too.
const UNAMBIGUOUS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%d. %B %Y",
    "%d %B, %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d/%B/%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"];
/// A month without a day, such as `2024-01`. The day `01` is put before it, because chrono needs one.
const MONTHS: &[&str] = &["%d %Y-%m", "%d %m/%Y", "%d %B %Y"];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Reads a date with an optional time, a month, or a time of day. A time without an offset is taken as UTC.
pub fn read(text: &str) -> Option<Reading> {
    if !(4..=60).contains(&text.len()) || text.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return None;
    }
    timestamp(text, UNAMBIGUOUS)
        .map(Reading::Plain)
        .or_else(|| Reading::of(timestamp(text, MONTH_FIRST), timestamp(text, DAY_FIRST)))
        .or_else(|| time_of_day(text).or_else(|| timestamp(&format!("01 {text}"), MONTHS)).map(Reading::Plain))
}

/// Whether it is a date that databases write for "never" or "no end", such as 9999-12-31.
pub fn is_placeholder(text: &str) -> bool {
    let has_year = |year: &&str| text.contains(year) && read(&text.replacen(year, "2000", 1)).is_some();
    (10..=60).contains(&text.len()) && (text.starts_with("0000-00-00") || ["9999", "4712", "0001"].iter().any(has_year))
}

/// The seconds since 1970 under the first of `formats` that fits. A time of day may follow the date.
fn timestamp(text: &str, formats: &[&str]) -> Option<f64> {
    formats.iter().find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        // `%Y` would take the 24 of `1/2/24` for the year 24.
        if !(1000..3000).contains(&date.year()) {
            return None;
        }
        let time = if rest.is_empty() { 0.0 } else { time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim())? };
        Some(date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64 + time)
    })
}

/// The seconds since midnight in UTC.
fn time_of_day(text: &str) -> Option<f64> {
    let (time, zone) = TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let offset = match zone.trim() {
        "" | "Z" | "UTC" | "GMT" => 0,
        zone => {
            let mut parsed = Parsed::new();
            parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
            parsed.offset()?
        }
    };
    Some(f64::from(time.num_seconds_from_midnight()) - f64::from(offset) + f64::from(time.nanosecond()) / 1e9)
}
