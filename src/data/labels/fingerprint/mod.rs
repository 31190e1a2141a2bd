//! Fingerprints tie a label to its example, wherever that example moves.
//!
//! Each row that scant writes for labeling carries one. It is text that no spreadsheet changes: a letter for its kind,
//! then hashes as digits in base 32. Users store it, so nothing that goes into it may change. `docs/formats.md` has the
//! layout, and `docs/labeling.md` the rules.
//!
//! | File | Job |
//! |---|---|
//! | `digits.rs`, `cell.rs` | Writing hashes, and hashing a cell so that its format does not matter |
//! | `sheet.rs` | Tables, texts and arrays, all as rows of hashed cells |
//! | `row_print.rs`, `layout.rs` | A row's fingerprint, and the columns that go into it |
//! | `rows.rs`, `keys.rs` | Finding rows again: by all their cells, or else by a few key cells |
//! | `pictures.rs` | The same for image files |

mod cell;
mod digits;
mod keys;
mod layout;
mod pictures;
mod row_print;
mod rows;
mod sheet;

pub use pictures::Pictures;
pub use rows::RowFinder;
pub use sheet::{Part, Sheet};

use self::digits::{Digits, hash, push_digits};
use crate::Result;
use crate::data::dataset::Origin;

/// The name of the column that holds the fingerprints.
pub const FINGERPRINT: &str = "fingerprint";
const LABEL_DIGITS: u32 = 4;

/// A fingerprint as a label file holds it.
#[derive(Clone, Copy)]
pub struct Fingerprint<'a> {
    pub of_example: &'a str,
    /// A hash of the label that the data itself gave the example at the time. It shows whether the data or the label
    /// file was edited later.
    pub own_label: Option<u32>,
    /// A hash of the label that another label file gave the example.
    pub added_label: Option<u32>,
}

impl<'a> Fingerprint<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.splitn(3, '-');
        let of_example = parts.next()?;
        let mut label = || match parts.next() {
            None | Some("") => Some(None),
            Some(digits) => Digits::whole(digits, LABEL_DIGITS).map(|hash| Some(hash as u32)),
        };
        let own_label = label()?;
        let added_label = label()?;
        let is_valid = row_print::RowPrint::parse(of_example).is_some() || pictures::is_fingerprint(of_example);
        is_valid.then_some(Self { of_example, own_label, added_label })
    }
}

/// The hash of a label, or of its absence. A number counts by its `value`.
pub fn label_hash(text: &str, value: Option<f64>) -> u32 {
    let exact = value.map_or_else(|| cell::of_text(text), cell::of_number).exact;
    digits::shorten(hash(&exact.to_le_bytes()), LABEL_DIGITS) as u32
}

impl Origin {
    /// The fingerprints of these examples. They are empty if the data was read for training.
    ///
    /// The first call on a table reads it once more, even for no example. Call it soon after loading, so that a table
    /// that is edited during long work cannot give the fingerprints of other rows.
    pub(crate) fn fingerprints(&self, examples: &[usize]) -> Result<Vec<String>> {
        let Some(written) = &self.written else { return Ok(vec![String::new(); examples.len()]) };
        let positions = Vec::from_iter(examples.iter().map(|&example| self.position(example)));
        let mut all = written.originals.fingerprints(&positions)?;
        for (text, &position) in all.iter_mut().zip(&positions).filter(|(text, _)| !text.is_empty()) {
            let added = written.added_labels.get(&position).map(|added| added.hash);
            for label in [written.own_labels.get(position).copied(), added] {
                text.push('-');
                label.into_iter().for_each(|label| push_digits(text, label.into(), LABEL_DIGITS));
            }
            text.truncate(text.trim_end_matches('-').len());
        }
        Ok(all)
    }
}
