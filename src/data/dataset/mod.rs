//! Examples and their labels, in memory.

mod examples;
mod in_memory;
mod labels;
mod origin;
mod pixels;
mod resolution;
mod schema;

use examples::gather;
pub use examples::{Examples, Images, Rows, Texts};
pub use in_memory::numbered_columns;
pub use labels::{Labels, UNKNOWN_CLASS};
pub use origin::{Origin, Skipped};
pub use pixels::{Cache, Pixels};
pub use resolution::{Resolution, median_resolution};
pub use schema::{Column, ColumnKind, ImageSize, Input, Schema};

use crate::data::load::KeepLabels;
use crate::{Key, Result};

/// Everything that training reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// What the examples and labels mean.
    pub schema: Schema,
    /// The labeled and the unlabeled examples, in file order.
    pub examples: Examples,
    /// One entry per example.
    pub labels: Labels,
    /// Each example's group, where a group column was named.
    pub groups: Option<Vec<u32>>,
    /// The examples' ids, and what reading left out.
    pub origin: Origin,
}

impl Dataset {
    /// The indices of the examples with a label.
    pub fn labeled(&self) -> Vec<usize> {
        self.labels.indices(true)
    }

    /// The indices of the examples without one.
    pub fn unlabeled(&self) -> Vec<usize> {
        self.labels.indices(false)
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Dataset {
        Dataset {
            schema: self.schema.clone(),
            examples: self.examples.select(examples),
            labels: self.labels.select(examples),
            groups: self.groups.as_ref().map(|groups| gather(groups, 1, examples)),
            origin: self.origin.select(examples),
        }
    }

    /// Hides all labels but `keep`, drawn by `seed`, with classes in proportion and at least one of each.
    /// The schema stays as it is.
    pub fn keep_labels(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        self.labels.keep(keep, seed)
    }

    /// Example `i`'s label, as text.
    pub fn label(&self, i: usize) -> Option<String> {
        match &self.labels {
            Labels::Classes(classes) => self.schema.classes.as_ref()?.get(classes[i]? as usize).cloned(),
            Labels::Values(values) => Some(values[i]?.to_string()),
        }
    }

    /// Two ways to know labeled example `i` again: by its content, and by its id and label. Saved models hold both.
    pub(crate) fn identity(&self, i: usize) -> [u64; 2] {
        let label = match &self.labels {
            Labels::Values(values) => values[i].map(|value| format!("{value:.5e}")),
            Labels::Classes(_) => self.label(i),
        };
        [self.examples.fingerprint(i), Key(0).named(&self.origin.id(i)).at(256).named(&label.unwrap_or_default()).0]
    }

    /// A hash of all that training reads.
    pub(crate) fn fingerprint(&self) -> u64 {
        let (examples, labels) = (&self.examples, &self.labels);
        let example = |key: Key, i: usize| {
            let own = examples.labeled_fingerprint(labels, i).unwrap_or_else(|| !examples.fingerprint(i));
            Key(key.0 ^ own).at(self.groups.as_ref().map_or(0, |groups| groups[i] as usize))
        };
        (0..examples.len()).fold(Key(0).named(&serde_json::json!(self.schema).to_string()), example).0
    }
}
