//! The result of reading: a [`Dataset`], with its examples, its labels and the [`Schema`] that says what they mean.
//! These types know nothing of files or formats.

mod censoring;
mod classes;
mod clues;
mod examples;
pub(crate) mod field;
mod form;
mod images;
mod keep_labels;
mod loudness;
mod mixed;
mod numbers;
mod origin;
mod originals;
mod pixels;
mod purpose;
mod recordings;
mod resolution;
mod rows;
mod schema;
mod signal;
mod statistics;
mod style;
mod tables;
mod tags;
pub(crate) mod target;
mod text_fields;
mod texts;
mod word_rules;

use crate::{Error, Key, Result};

pub(crate) use censoring::{Censored, Side};
pub use classes::UNKNOWN_CLASS;
pub(crate) use clues::{Clue, Clues, OrderChoice};
pub use examples::Examples;
pub(crate) use examples::each_field;
pub(crate) use field::Content;
pub use form::{Form, NewCell};
pub use images::Images;
pub use keep_labels::KeepLabels;
pub use mixed::Mixed;
pub(crate) use mixed::TextField;
pub(crate) use origin::Pick;
pub use origin::{Origin, Skipped};
pub(crate) use originals::{AddedLabel, Match, Originals, Written};
pub use pixels::Pixels;
pub use purpose::Purpose;
pub(crate) use recordings::Recording;
pub(in crate::data) use recordings::RecordingStore;
pub use recordings::Recordings;
pub use resolution::Resolution;
pub use rows::Rows;
pub use schema::{Column, ColumnKind, ImageSize, Input, Schema, SeriesColumns, numbered_columns};
pub(crate) use statistics::{mean_and_spread, mean_and_std};
pub use style::TableStyle;
pub(crate) use target::{Classes, Numbers, Tags, target_of};
pub use target::{Labels, Task};
pub use texts::Texts;
pub(crate) use texts::{excerpt, start_of};
pub(crate) use word_rules::WordRules;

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
    pub(crate) censored: Censored,
    pub(crate) clues: Clues,
    /// Which spellings count as one word when a model learns from these texts.
    pub(crate) word_rules: WordRules,
}

impl Dataset {
    /// A data set with no named columns, ids or groups. Its schema follows from the examples.
    pub(in crate::data) fn new(examples: Examples, labels: Labels, classes: Option<Vec<String>>) -> Result<Self> {
        if labels.len() != examples.len() {
            return Err(Error::input(format!("{} examples came with {} labels", examples.len(), labels.len())));
        }
        let input = examples.field().input();
        let array_width = Some(input.columns().len()).filter(|&it| it > 0);
        let schema = Schema { array_width, task: labels.stated_task(), ..Schema::new(input, classes) };
        Ok(Self::with_schema(schema, examples, labels))
    }

    pub(in crate::data) fn with_schema(schema: Schema, examples: Examples, labels: Labels) -> Self {
        Self {
            schema,
            examples,
            labels,
            groups: None,
            origin: Origin::default(),
            censored: Censored::default(),
            clues: Clues::default(),
            word_rules: WordRules::Folded,
        }
    }

    /// The indices of the examples with a label.
    pub fn labeled(&self) -> Vec<usize> {
        self.labels.indices(true)
    }

    /// The indices of the examples without a label.
    pub fn unlabeled(&self) -> Vec<usize> {
        self.labels.indices(false)
    }

    /// The indices of the examples that have a label, and then of those whose runs have failed.
    pub(crate) fn answered(&self) -> Vec<usize> {
        [self.labeled(), self.origin.failed.clone()].concat()
    }

    /// Whether its examples are files, whose ids are their paths.
    pub(crate) fn has_files(&self) -> bool {
        self.origin.are_files
    }

    /// Example `i`, as a person sees it.
    pub(crate) fn content(&self, i: usize) -> Content<'_> {
        self.examples.field().content(&self.schema.input, i)
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Dataset {
        Dataset {
            schema: self.schema.clone(),
            examples: self.examples.select(examples),
            labels: self.labels.select(examples),
            groups: self.groups.as_ref().map(|groups| examples.iter().map(|&i| groups[i]).collect()),
            origin: self.origin.select(examples),
            censored: self.censored.select(examples),
            clues: self.clues.select(examples),
            word_rules: self.word_rules,
        }
    }

    /// Hides all labels but `keep`, drawn by `seed`, with classes in proportion and at least one of each.
    /// The schema stays as it is.
    pub fn keep_labels(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        self.labels.keep(keep, seed)
    }

    /// Example `i`'s label, as text.
    pub fn label(&self, i: usize) -> Option<String> {
        self.labels.list().text(i, self.schema.class_names())
    }

    /// Example `i`'s label as a label file must hold it: a limit keeps its `<` or `>`, and a number its spelling.
    pub(crate) fn written_label(&self, i: usize) -> Option<String> {
        let label = self.label(i).or_else(|| self.origin.has_failed(i).then(|| "failed".into()))?;
        let spelling = self.origin.label_spelling(i).filter(|_| self.labels.number(i).is_some());
        Some(String::from_iter(self.censored.side(i).map(Side::symbol)) + spelling.unwrap_or(&label))
    }

    /// Two hashes by which labeled example `i` can be recognised in other data: one of its content, and one of its id
    /// and label. Saved models hold both, so neither may change.
    pub(crate) fn identity(&self, i: usize) -> [u64; 2] {
        let label = self.labels.number(i).map(|value| format!("{value:.5e}")).or_else(|| self.label(i));
        [self.examples.fingerprint(i), Key(0).named(&self.origin.id(i)).at(256).named(&label.unwrap_or_default()).0]
    }

    /// A hash of the schema, the examples, the labels and the groups. Saved checkpoints hold it, so it must not change.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint_with(&self.schema)
    }

    /// The [`fingerprint`](Self::fingerprint) that the data would have under another schema.
    pub(crate) fn fingerprint_with(&self, schema: &Schema) -> u64 {
        let Self { examples, labels, .. } = self;
        let example = |key: Key, i: usize| {
            let own = examples.labeled_fingerprint(labels, i).unwrap_or_else(|| !examples.fingerprint(i));
            let own = self.censored.side(i).map_or(own, |side| Key(own).at(side as usize).0);
            Key(key.0 ^ own).at(self.groups.as_ref().map_or(0, |groups| groups[i] as usize))
        };
        (0..examples.len()).fold(Key(0).named(&serde_json::json!(schema).to_string()), example).0
    }
}
