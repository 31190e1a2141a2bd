//! What every kind of field supplies, for the data to be selected, recognised and shown.

use std::any::Any;
use std::borrow::Cow;

use super::signal::Signal;
use super::{Column, ImageSize, Input, Rows};

static NO_CELLS: Rows = Rows { columns: 0, values: Vec::new() };

/// The values of one field, such as a row of cells or an image, for any number of examples.
pub(crate) trait Field: Any {
    /// The name of its kind, which `check` prints: `table`, `images`, `texts`, `series` or `sounds`.
    fn kind(&self) -> &'static str;

    /// The kind as a sentence names it.
    fn kind_in_words(&self) -> &'static str {
        self.kind()
    }

    /// The examples with their shape, such as "rows of 5 columns".
    fn describe(&self) -> String {
        self.kind().into()
    }

    fn count(&self) -> usize;

    /// What a schema says of these examples, if they did not come from a file.
    fn input(&self) -> Input;

    /// `count` placeholder examples that fit this `input`, or `None` if the input is of another kind.
    fn blanks(&self, input: &Input, count: usize) -> Option<Self>
    where
        Self: Sized;

    /// A copy of the given examples, in the given order.
    fn select(&self, examples: &[usize]) -> Self
    where
        Self: Sized;

    /// The examples of all `parts`, or `None` if a part differs in shape from this field.
    fn joined(&self, parts: &[&Self]) -> Option<Self>
    where
        Self: Sized;

    /// A hash of example `i`. Saved models hold it, so it must never change.
    fn fingerprint(&self, i: usize) -> u64;

    /// Example `i`, as the report and the labeling page show it.
    fn content<'a>(&'a self, input: &'a Input, i: usize) -> Content<'a>;

    /// A row of numbers for each example, if a model can read the field without an encoder.
    fn cells(&self) -> &Rows {
        &NO_CELLS
    }

    /// The columns of those cells, as an `input` of this kind lists them. A field that has cells must give both.
    fn columns<'a>(&self, _: &'a Input) -> &'a [Column] {
        &[]
    }

    /// Whether different things often give equal values, as in a table of few columns. Otherwise equal examples are
    /// copies.
    fn repeats_by_chance(&self) -> bool {
        false
    }
}

/// The forms in which an example can be shown to a person.
pub(crate) enum Content<'a> {
    Cells(&'a [Column], &'a [f64]),
    Text(Cow<'a, str>),
    Picture(ImageSize, Cow<'a, [u8]>),
    Signal(Signal<'a>),
}

/// The 64-bit FNV-1a hash of some bytes.
pub(crate) fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// Copies the given examples out of `items`, where each takes `width` items.
pub(crate) fn gather<T: Copy>(items: &[T], width: usize, examples: &[usize]) -> Vec<T> {
    examples.iter().map(|&i| &items[i * width..][..width]).collect::<Vec<_>>().concat()
}
