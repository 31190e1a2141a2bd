//! A stored value as the cell that a CSV file of the same table would have.

use chrono::{DateTime, NaiveTime};
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

use crate::data::strings::unambiguous;

const SECONDS_A_DAY: i64 = 86_400;
const DAYS_A_MONTH: f64 = 365.25 / 12.0;
/// A date outside the calendar counts as missing, with the warning that a spreadsheet's error gets.
const OUT_OF_RANGE: &str = "#NUM!";

pub enum Raw {
    Boolean(bool),
    Integer(i64),
    Single(f32),
    Double(f64),
    Bytes(ByteArray),
}

/// What a column's integers or bytes stand for. For times, `ticks` is the number of stored units in a second.
#[derive(Clone, Copy)]
pub enum Meaning {
    Plain,
    Unsigned32,
    Unsigned64,
    Decimal {
        scale: i32,
    },
    Half,
    Date,
    Timestamp {
        ticks: i64,
    },
    TimeOfDay {
        ticks: i64,
    },
    Duration {
        ticks: i64,
    },
    /// Months, days and milliseconds.
    Interval,
    Uuid,
}

impl Meaning {
    /// `None` for binary data.
    pub fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType::*;
        let ticks = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        // The crate fills in the older, converted type wherever a logical type has one.
        Some(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(it)), ..) => Self::Timestamp { ticks: ticks(&it.unit) },
            (Some(LogicalType::Time(it)), ..) => Self::TimeOfDay { ticks: ticks(&it.unit) },
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (_, TIMESTAMP_MILLIS, _) => Self::Timestamp { ticks: 1_000 },
            (_, TIMESTAMP_MICROS, _) | (.., Type::INT96) => Self::Timestamp { ticks: 1_000_000 },
            (_, TIME_MILLIS, _) => Self::TimeOfDay { ticks: 1_000 },
            (_, TIME_MICROS, _) => Self::TimeOfDay { ticks: 1_000_000 },
            (_, DATE, _) => Self::Date,
            (_, DECIMAL, _) => Self::Decimal { scale: column.type_scale() },
            (_, INTERVAL, _) => Self::Interval,
            (_, UINT_32, _) => Self::Unsigned32,
            (_, UINT_64, _) => Self::Unsigned64,
            (_, UTF8 | ENUM | JSON, _) => Self::Plain,
            (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => return None,
            _ => Self::Plain,
        })
    }
}

pub struct Value {
    /// `None` for a null.
    pub raw: Option<Raw>,
    pub meaning: Meaning,
}

impl Value {
    pub fn write(&self, text: &mut String) -> Result<()> {
        match &self.raw {
            None => {}
            Some(Raw::Boolean(value)) => *text += if *value { "true" } else { "false" },
            Some(Raw::Single(value)) => *text += &float(*value),
            Some(Raw::Double(value)) => *text += &float(*value),
            Some(Raw::Integer(value)) => *text += &integer(*value, self.meaning).unwrap_or_else(|| OUT_OF_RANGE.into()),
            Some(Raw::Bytes(bytes)) => match (self.meaning, bytes.data()) {
                (Meaning::Half, &[low, high]) => *text += &float(f16::from_le_bytes([low, high]).to_f32()),
                (Meaning::Decimal { scale }, bytes) => *text += &wide_decimal(bytes, scale),
                (Meaning::Interval, bytes) => *text += &interval(bytes),
                (Meaning::Uuid, bytes) => *text += &uuid(bytes),
                (_, bytes) => *text += str::from_utf8(bytes).map_err(ParquetError::from)?,
            },
        }
        Ok(())
    }
}

/// Writes a float with the fewest digits that identify it, so a 32-bit 0.1 is read as the 0.1 that was typed.
fn float(value: impl Into<f64> + ToString + Copy) -> String {
    if value.into().is_nan() { String::new() } else { unambiguous(value) }
}

fn integer(value: i64, meaning: Meaning) -> Option<String> {
    let split = |ticks: i64| (value.div_euclid(ticks), (value.rem_euclid(ticks) * (1_000_000_000 / ticks)) as u32);
    let moment = |(seconds, nanoseconds)| DateTime::from_timestamp(seconds, nanoseconds).map(|it| it.naive_utc());
    Some(match meaning {
        Meaning::Unsigned32 => (value as u32).to_string(),
        Meaning::Unsigned64 => (value as u64).to_string(),
        Meaning::Decimal { scale } => decimal(value.into(), scale),
        Meaning::Date => moment((value.checked_mul(SECONDS_A_DAY)?, 0))?.date().to_string(),
        Meaning::Timestamp { ticks } => {
            let moment = moment(split(ticks))?;
            if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() }
        }
        Meaning::TimeOfDay { ticks } => moment(split(ticks))?.time().to_string(),
        Meaning::Duration { ticks } => unambiguous(value as f64 / ticks as f64),
        Meaning::Plain | Meaning::Half | Meaning::Interval | Meaning::Uuid => value.to_string(),
    })
}

/// The point is placed in the text, so no digit of a long id or a price is lost.
fn decimal(unscaled: i128, scale: i32) -> String {
    let sign = if unscaled < 0 { "-" } else { "" };
    let scale = scale.clamp(0, 1000) as usize;
    let digits = format!("{:0width$}", unscaled.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    unambiguous(format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" }))
}

/// Writes a decimal that is stored as a signed, big-endian integer of any length.
fn wide_decimal(bytes: &[u8], scale: i32) -> String {
    let start = if bytes.first().is_some_and(|&byte| byte > 127) { -1 } else { 0 };
    let exact = bytes.iter().try_fold(start, |sum: i128, &byte| sum.checked_mul(256)?.checked_add(byte.into()));
    let rounded = || bytes.iter().fold(start as f64, |sum, &byte| 256.0 * sum + f64::from(byte)) / 10f64.powi(scale);
    exact.map_or_else(|| unambiguous(rounded()), |unscaled| decimal(unscaled, scale))
}

/// Writes an interval in seconds.
fn interval(bytes: &[u8]) -> String {
    let units = [DAYS_A_MONTH * SECONDS_A_DAY as f64, SECONDS_A_DAY as f64, 1e-3];
    let counts = bytes.as_chunks().0.iter().map(|&count| f64::from(u32::from_le_bytes(count)));
    unambiguous(counts.zip(units).map(|(count, unit)| count * unit).sum::<f64>())
}

fn uuid(bytes: &[u8]) -> String {
    let dash = |i: usize| if matches!(i, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(i, byte)| format!("{}{byte:02x}", dash(i))).collect()
}
