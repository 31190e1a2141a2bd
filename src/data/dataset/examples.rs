//! The examples of a data set, and the list of the kinds of field that they can have.

use std::any::Any;
use std::fmt;

use strum::{EnumIter, IntoEnumIterator};

use super::field::Field;
use super::{ImageSize, Images, Input, Labels, Mixed, Recordings, Rows, Texts};
use crate::Result;

/// Examples of one kind.
#[derive(Clone, Debug, EnumIter)]
#[non_exhaustive]
pub enum Examples {
    /// Rows of a table.
    Rows(Rows),
    /// Images of one size.
    Images(Images),
    /// Texts of any length.
    Texts(Texts),
    /// Series or sounds of any length.
    Recordings(Recordings),
    /// Rows of a table that has free text.
    Mixed(Mixed),
}

/// `each_field!(examples, field => body)` is a `match` with the same body for every kind of field. Each layer uses it
/// once, to reach the trait that it asks of all kinds. `variant(field) => body` also names the variant's constructor.
macro_rules! each_field {
    ([$($kind:ident),*] $examples:expr, $variant:ident($field:ident) => $body:expr) => {
        match $examples {
            $($crate::data::Examples::$kind($field) => {
                let $variant = $crate::data::Examples::$kind;
                $body
            })*
        }
    };
    ($examples:expr, $variant:ident($field:ident) => $body:expr) => {
        each_field!([Rows, Images, Texts, Recordings, Mixed] $examples, $variant($field) => $body)
    };
    ($examples:expr, $field:ident => $body:expr) => {
        each_field!($examples, _variant($field) => $body)
    };
}
pub(crate) use each_field;

impl Examples {
    /// Images of one size, one after another, each with its channels innermost.
    pub fn images(size: ImageSize, pixels: Vec<u8>) -> Result<Self> {
        Images::count_in(&pixels, size)?;
        Ok(Self::Images(Images { size, pixels: pixels.into() }))
    }

    /// Texts of any length.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Texts(texts.into_iter().collect())
    }

    /// Sounds of any length, each with one channel of `sample_rate` samples in a second.
    pub fn sounds(sample_rate: u32, sounds: impl IntoIterator<Item = Vec<f32>>) -> Result<Self> {
        Recordings::of_samples(sample_rate, sounds).map(Self::Recordings)
    }

    pub(crate) fn field(&self) -> &dyn Field {
        each_field!(self, field => field)
    }

    /// The field, if it is of this kind.
    pub(crate) fn get<F: Field>(&self) -> Option<&F> {
        (self.field() as &dyn Any).downcast_ref()
    }

    /// The numbers that a model can read without an encoder. They have no columns for images and texts.
    pub(crate) fn cells(&self) -> &Rows {
        self.field().cells()
    }

    /// Whether a model needs an encoder to read these examples, which makes it far slower than a model of a table.
    pub(crate) fn need_encoder(&self) -> bool {
        self.cells().columns == 0
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        self.field().count()
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Self {
        each_field!(self, variant(field) => variant(field.select(examples)))
    }

    /// The examples of all `parts`, in order. It is `None` if there are no parts, or they differ in kind or size.
    pub(crate) fn joined(parts: &[&Self]) -> Option<Self> {
        each_field!(parts.first()?, variant(first) => {
            first.joined(&parts.iter().map(|part| part.get()).collect::<Option<Vec<_>>>()?).map(variant)
        })
    }

    /// A hash of example `i`'s content. Saved models hold it, so it never changes.
    pub fn fingerprint(&self, i: usize) -> u64 {
        self.field().fingerprint(i)
    }

    /// A hash of example `i` together with its label, or `None` if it has no label. Saved models hold these hashes.
    pub(crate) fn labeled_fingerprint(&self, labels: &Labels, i: usize) -> Option<u64> {
        Some(Self::with_label(self.fingerprint(i), labels.list().bits(i)?))
    }

    /// Joins an example's fingerprint with its label, which is the index of a class or the bits of a number.
    pub(crate) fn with_label(fingerprint: u64, label: u64) -> u64 {
        fingerprint ^ label.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl Input {
    /// `count` placeholder examples that fit this input. A count of 0 serves to get just the kind of field.
    pub(crate) fn blanks(&self, count: usize) -> Examples {
        let blanks = |kind: Examples| each_field!(kind, variant(field) => field.blanks(self, count).map(variant));
        Examples::iter().find_map(blanks).unwrap_or(Examples::Rows(Rows::default()))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.blanks(0).field().describe())
    }
}
