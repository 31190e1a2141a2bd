//! Rows, images and texts, in memory.

use super::{ImageSize, Labels, Pixels, Resolution};
use crate::data::strings::{markup, trim};
use crate::{Error, Result};

/// Examples of one kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Examples {
    /// Rows of a table.
    Rows(Rows),
    /// Images of one size.
    Images(Images),
    /// Texts of any length.
    Texts(Texts),
}

impl Examples {
    /// Rows of numbers, all of one length. NaN is a missing value.
    pub fn rows(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let mut columns = None;
        let mut values = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            let row = row.as_ref();
            let width = *columns.get_or_insert(row.len().max(1));
            if row.len() != width || row.iter().any(|value| value.is_infinite()) {
                return Err(Error::input(format!("row {index} must hold {width} values, none of them infinite")));
            }
            values.extend_from_slice(row);
        }
        Ok(Self::Rows(Rows { columns: columns.unwrap_or(0), values }))
    }

    /// Images of one size, one after another, each with its channels innermost.
    pub fn images(size: ImageSize, pixels: Vec<u8>) -> Result<Self> {
        Images::count_in(&pixels, size)?;
        Ok(Self::Images(Images { size, pixels: pixels.into() }))
    }

    /// Texts of any length.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Texts(texts.into_iter().collect())
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Images(images) => images.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Examples {
        match self {
            Self::Rows(Rows { columns, values }) => {
                Self::Rows(Rows { columns: *columns, values: gather(values, *columns, examples) })
            }
            Self::Images(Images { size, pixels }) => {
                Self::Images(Images { size: *size, pixels: gather(pixels, size.bytes(), examples).into() })
            }
            Self::Texts(texts) => Self::Texts(examples.iter().map(|&i| texts.text(i)).collect()),
        }
    }

    /// The examples of all `parts`, in order. It is `None` unless there are some, all of one kind and size.
    pub(crate) fn joined(parts: &[&Examples]) -> Option<Examples> {
        let (mut values, mut pixels, mut texts) = (Vec::new(), Vec::new(), Texts::default());
        for part in parts {
            match (parts[0], part) {
                (Self::Rows(first), Self::Rows(own)) if first.columns == own.columns => values.extend(&own.values),
                (Self::Images(first), Self::Images(own)) if first.size == own.size => pixels.extend(&*own.pixels),
                (Self::Texts(_), Self::Texts(own)) => own.iter().for_each(|text| texts.push(text)),
                (Self::Rows(_) | Self::Images(_) | Self::Texts(_), _) => return None,
            }
        }
        Some(match parts.first()? {
            Self::Rows(first) => Self::Rows(Rows { columns: first.columns, values }),
            Self::Images(first) => Self::Images(Images { size: first.size, pixels: pixels.into() }),
            Self::Texts(_) => Self::Texts(texts),
        })
    }

    /// A hash of example `i` together with its label, or `None` if it has no label. Saved models hold these hashes.
    pub(crate) fn labeled_fingerprint(&self, labels: &Labels, i: usize) -> Option<u64> {
        let label = match labels {
            Labels::Classes(classes) => classes[i]?.into(),
            Labels::Values(values) => (values[i]? + 0.0).to_bits(),
        };
        Some(Self::with_label(self.fingerprint(i), label))
    }

    /// Joins an example's fingerprint with its label, which is the index of a class or the bits of a number.
    pub(crate) fn with_label(fingerprint: u64, label: u64) -> u64 {
        fingerprint ^ label.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// A hash of example `i`'s content: 64-bit FNV-1a of its pixels, its UTF-8, or its values as little-endian bytes.
    /// Saved models hold it, so it never changes.
    pub fn fingerprint(&self, i: usize) -> u64 {
        const START: u64 = 0xcbf2_9ce4_8422_2325;
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        // Equal values must hash alike, but NaN has many bit patterns and zero has two. Adding 0.0 turns -0.0 into 0.0.
        let bits = |&value: &f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        match self {
            Self::Rows(rows) => rows.row(i).iter().map(bits).flat_map(u64::to_le_bytes).fold(START, mix),
            Self::Images(images) => images.image(i).iter().copied().fold(START, mix),
            Self::Texts(texts) => texts.text(i).bytes().fold(START, mix),
        }
    }
}

/// A table, one number per cell; [`ColumnKind`](crate::data::ColumnKind) says what each means.
#[derive(Clone, Debug)]
pub struct Rows {
    /// Values per row.
    pub columns: usize,
    /// The rows, one after another. NaN is a missing cell or an unseen category; no value is infinite.
    pub values: Vec<f64>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Row `i`.
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.columns..][..self.columns]
    }
}

/// Images of one size.
#[derive(Clone, Debug)]
pub struct Images {
    /// The shape of each.
    pub size: ImageSize,
    /// All pixels, in NHWC order.
    pub pixels: Pixels,
}

impl Images {
    /// How many images of this size `pixels` holds. An impossible size or a partial image is refused.
    pub(in crate::data) fn count_in(pixels: &[u8], size: ImageSize) -> Result<usize> {
        Resolution::of(size).check().map_err(Error::Input)?;
        if !(1..=4).contains(&size.channels) || !pixels.len().is_multiple_of(size.bytes()) {
            return Err(Error::input(format!("{} bytes are no images of {size}, with 1 to 4 channels", pixels.len())));
        }
        Ok(pixels.len() / size.bytes())
    }

    /// The number of images.
    pub fn len(&self) -> usize {
        self.pixels.len().checked_div(self.size.bytes()).unwrap_or(0)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pixels of image `i`.
    pub fn image(&self, i: usize) -> &[u8] {
        &self.pixels[i * self.size.bytes()..][..self.size.bytes()]
    }
}

/// Texts, each without the white space around it. Collect strings to make some.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    joined: String,
    /// Where each text ends in `joined`.
    ends: Vec<usize>,
}

impl Texts {
    /// The number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Text `i`, which may be empty.
    pub fn text(&self, i: usize) -> &str {
        &self.joined[i.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[i]]
    }

    /// All texts, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|i| self.text(i))
    }

    /// Text `i`, cut to at most this many bytes, and at a space if there is one near that end.
    pub(crate) fn start(&self, i: usize, bytes: usize) -> &str {
        let text = self.text(i);
        if text.len() <= bytes {
            return text;
        }
        let start = &text[..(0..=bytes).rev().find(|&end| text.is_char_boundary(end)).unwrap_or(0)];
        start.rfind(' ').filter(|&end| 2 * end > bytes).map_or(start, |end| &start[..end])
    }

    /// The first `chars` characters of text `i`, on one line and without markup.
    pub(crate) fn excerpt(&self, i: usize, chars: usize) -> String {
        let start: String = self.text(i).chars().take(4 * chars).collect();
        let plain = markup::strip(&start).split_whitespace().collect::<Vec<_>>().join(" ");
        match plain.char_indices().nth(chars) {
            Some((end, _)) => format!("{}...", &plain[..end]),
            None => plain,
        }
    }

    pub(in crate::data) fn push(&mut self, text: &str) {
        self.joined.push_str(trim(text));
        self.ends.push(self.joined.len());
    }

    pub(in crate::data) fn bytes(&self) -> usize {
        self.joined.len()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}

/// Copies the given examples out of `items`, where each takes `width` items.
fn gather<T: Copy>(items: &[T], width: usize, examples: &[usize]) -> Vec<T> {
    examples.iter().map(|&i| &items[i * width..][..width]).collect::<Vec<_>>().concat()
}
