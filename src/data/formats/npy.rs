//! NumPy's `.npy` arrays: features in two dimensions, series in three, and labels in one.

use std::io;

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};

use crate::data::io::{Bytes, Source, limits};
use crate::data::strings::quote;
use crate::notices::warning;
use crate::settings::LABELS;
use crate::{Error, Result};

type Values<T> = Box<dyn Iterator<Item = io::Result<T>> + Send>;

fn open(source: &Source) -> Result<NpyFile<Bytes>> {
    // From version 2 on, the header states its own length in four bytes, and npyz allocates that much unchecked. No
    // plain array needs more than the lower two.
    let start = source.head(source.open()?, 12)?;
    if matches!(start[..], [.., 2..=255, _, _, _, third, fourth] if (third, fourth) != (0, 0)) {
        return source.refuse("the .npy header is too long; save a plain array with numpy.save");
    }
    source.decode(|| NpyFile::new(source.open()?).map_err(|cause| damaged(source, cause)))
}

fn damaged(source: &Source, cause: io::Error) -> Error {
    source.error(format!("the .npy file is cut short or damaged ({}); save it again", quote(&cause.to_string())))
}

/// The kind and the size of the array's elements, unless they are records.
fn element(file: &NpyFile<Bytes>) -> Option<(TypeChar, u64)> {
    if let DType::Plain(element) = file.dtype() { Some((element.type_char(), element.size_field())) } else { None }
}

fn values<T: Deserialize + 'static, U: 'static>(file: NpyFile<Bytes>, convert: fn(T) -> U) -> Option<Values<U>>
where
    T::TypeReader: Send,
{
    Some(Box::new(file.data::<T>().ok()?.map(move |value| value.map(convert))))
}

/// The elements as `f64`, or `None` if they are not real numbers or booleans.
fn numbers(file: NpyFile<Bytes>) -> Option<Values<f64>> {
    match element(&file)? {
        (TypeChar::Float, 2) => values::<f16, _>(file, f64::from),
        (TypeChar::Float, 4) => values::<f32, _>(file, f64::from),
        (TypeChar::Float, 8) => values::<f64, _>(file, f64::from),
        (TypeChar::Int, 1) => values::<i8, _>(file, f64::from),
        (TypeChar::Int, 2) => values::<i16, _>(file, f64::from),
        (TypeChar::Int, 4) => values::<i32, _>(file, f64::from),
        (TypeChar::Int, 8) => values(file, |value: i64| value as f64),
        (TypeChar::Uint, 1) => values::<u8, _>(file, f64::from),
        (TypeChar::Uint, 2) => values::<u16, _>(file, f64::from),
        (TypeChar::Uint, 4) => values::<u32, _>(file, f64::from),
        (TypeChar::Uint, 8) => values(file, |value: u64| value as f64),
        (TypeChar::Bool, _) => values::<bool, _>(file, f64::from),
        _ => None,
    }
}

fn unsupported(source: &Source, dtype: &DType) -> Error {
    source.error(format!("arrays of type {} are not supported; convert it with astype(float)", quote(&dtype.descr())))
}

/// The rows of a two-dimensional array, read in order.
pub struct ArrayFile {
    source: Source,
    pub rows: usize,
    pub columns: usize,
    values: Values<f64>,
    /// Whether the warning about infinite values has been given.
    warned: bool,
}

impl ArrayFile {
    pub fn open(source: &Source) -> Result<Self> {
        let file = open(source)?;
        let &[rows @ 1..=0xffff_ffff, columns @ 1..=u64::MAX] = file.shape() else {
            let problem = format!("the array has the shape {:?}", file.shape());
            return source.refuse(format!("{problem}; features need one row per example, and labels go with {LABELS}"));
        };
        if columns > limits::COLUMNS as u64 {
            return source.refuse(format!("{columns} columns are over the limit of {}; keep fewer", limits::COLUMNS));
        }
        Self::new(source, file, [rows as usize, 1, columns as usize])
    }

    /// The shape of the array, if it has three dimensions.
    pub fn shape_of_series(source: &Source) -> Result<Option<[u64; 3]>> {
        Ok(open(source)?.shape().try_into().ok())
    }

    /// An array of examples, channels and steps, with its number of channels. Each of its rows is a whole series, a
    /// channel at a time.
    pub fn open_series(source: &Source) -> Result<(Self, usize)> {
        let file = open(source)?;
        let problem = format!("the array has the shape {:?}", file.shape());
        let &[rows @ 1..=0xffff_ffff, channels @ 1..=u64::MAX, steps @ 1..=0xffff_ffff] = file.shape() else {
            return source.refuse(format!("{problem}; series need the shape (examples, channels, steps)"));
        };
        if channels > limits::CHANNELS as u64 {
            let limit = format!("over the limit of {} channels", limits::CHANNELS);
            return source.refuse(format!("{problem}, {limit}; series need the shape (examples, channels, steps)"));
        }
        Ok((Self::new(source, file, [rows, channels, steps].map(|size| size as usize))?, channels as usize))
    }

    fn new(source: &Source, file: NpyFile<Bytes>, [rows, channels, steps]: [usize; 3]) -> Result<Self> {
        let columns = channels * steps;
        let order = file.order();
        let dtype = file.dtype();
        let values = numbers(file).ok_or_else(|| unsupported(source, &dtype))?;
        let mut array = Self { source: source.clone(), rows, columns, values, warned: false };
        // An array that is stored column by column must be held whole before its first row is known.
        if order == Order::Fortran {
            let mut by_column = Vec::new();
            array.read(rows, &mut by_column)?;
            let value =
                move |i: usize| Ok(by_column[(i % steps * channels + i / steps % channels) * rows + i / columns]);
            array.values = Box::new((0..rows * columns).map(value));
        }
        Ok(array)
    }

    /// Appends up to `most` further rows.
    pub fn read(&mut self, most: usize, into: &mut Vec<f64>) -> Result<()> {
        let cells = most.saturating_mul(self.columns);
        if cells.saturating_add(into.len()) > limits::CELLS {
            let problem =
                format!("{} rows of {} are over the limit of {} cells", self.rows, self.columns, limits::CELLS);
            return self.source.refuse(format!("{problem}; use fewer rows"));
        }
        for value in self.values.by_ref().take(cells) {
            let value = value.map_err(|cause| damaged(&self.source, cause))?;
            if value.is_infinite() && !std::mem::replace(&mut self.warned, true) {
                warning!("failed_cells", format!("{}: infinite values count as missing", self.source));
            }
            into.push(if value.is_finite() { value } else { f64::NAN });
        }
        Ok(())
    }
}

/// One label per example, as text that is blank for NaN. `check_count` may refuse their number before any is read.
pub fn read_labels(source: &Source, check_count: impl Fn(usize) -> Result<()>) -> Result<Vec<String>> {
    let file = open(source)?;
    let (&[count] | &[count, 1]) = file.shape() else {
        let problem = format!("the array has the shape {:?}", file.shape());
        return source.refuse(format!("{problem}; labels need one value per example, so use argmax on one-hot rows"));
    };
    check_count(count as usize)?;
    let dtype = file.dtype();
    let text = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
    let labels: Option<io::Result<Vec<String>>> = match element(&file) {
        Some((TypeChar::UnicodeStr | TypeChar::ByteStr, ..=10_000)) => {
            file.data::<String>().ok().map(Iterator::collect)
        }
        _ => numbers(file).map(|values| values.map(|value| value.map(text)).collect()),
    };
    labels.ok_or_else(|| unsupported(source, &dtype))?.map_err(|cause| damaged(source, cause))
}
