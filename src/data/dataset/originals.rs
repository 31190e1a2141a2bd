//! The examples and their labels as the user's files hold them, for the label files that scant writes.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::Result;

/// Recognises examples by their contents. `labels/fingerprint/` has the implementations.
pub(crate) trait Originals: Send + Sync {
    /// The fingerprint of each of these examples. It is empty for a file that cannot be read.
    fn fingerprints(&self, examples: &[usize]) -> Result<Vec<String>>;

    /// Looks for each fingerprint. Each comes with the example that its id now names, if any.
    fn find(&self, wanted: &[(&str, Option<usize>)]) -> Result<Vec<Match>>;

    /// For each of these examples, the text of its cells in the named columns. Only a table has any.
    fn cells(&self, _examples: &[usize], _columns: &[&str]) -> Result<Option<Vec<Vec<String>>>> {
        Ok(None)
    }
}

/// Where the example behind a fingerprint is today.
#[derive(Clone, Debug)]
pub(crate) enum Match {
    Exactly(usize),
    /// It is one of these examples, which nothing tells apart. They are in ascending order.
    AnyOf(Arc<[usize]>),
    /// This example has its id, but other contents.
    Edited(usize),
    Gone,
}

/// What a data set remembers of how it was written. Examples are counted as in the files, unreadable ones included.
pub(crate) struct Written {
    pub originals: Box<dyn Originals>,
    /// For each example, a hash of the label that its own row or folder gives it. It is empty if the data holds no
    /// labels.
    pub own_labels: Vec<u32>,
    /// The labels that label files have given or removed.
    pub added_labels: BTreeMap<usize, AddedLabel>,
    /// The numeric labels whose spelling differs from their printed value, such as `250.10`.
    pub label_spellings: BTreeMap<usize, Box<str>>,
    pub has_decimal_comma: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct AddedLabel {
    pub hash: u32,
    pub is_correction: bool,
}

impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Written")
    }
}
