//! The ids of a data set's examples, and the columns and files that reading left out.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::{Form, Written};
use crate::Result;

/// Where a data set came from. Training uses none of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Origin {
    /// The id of each example, as a label file would give it; `None` where examples are numbered from 1.
    pub ids: Option<Vec<String>>,
    /// Whether the `ids` are the paths of files.
    pub(in crate::data) are_files: bool,
    /// The columns that could not be used, by name.
    pub left_out: Vec<Skipped>,
    /// The files that could not be read, by id.
    pub unreadable: Vec<Skipped>,
    /// Whether some labels were given in answer to `suggest`. Such labels are not a random sample of the data.
    pub suggested: bool,
    /// How label files say that examples were picked, by their position in the data's files.
    pub(in crate::data) picks: Arc<BTreeMap<usize, Pick>>,
    /// The examples whose label is `failed`, in order. They have no number, so they are among the unlabeled.
    pub failed: Vec<usize>,
    /// Whether the target column was taken for classes only by default, and no class occurs twice in it.
    pub(crate) has_doubtful_classes: bool,
    /// How the table writes its rows. It is set only by `load_for_space`.
    pub(crate) form: Option<Arc<Form>>,
    /// The data as its files hold it. It is set only for data that a person will look at, not for training.
    pub(crate) written: Option<Arc<Written>>,
    /// The position of each example in `written`, if some examples have been left out.
    pub(in crate::data) positions: Option<Vec<usize>>,
}

/// How an example came to be labeled. Where label files differ, the last of these holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    /// Nothing says how.
    Given,
    /// A model or a person chose it.
    Chosen,
    /// It was drawn at random.
    Drawn,
}

/// A column or a file that was left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// Why it was left out.
    pub reason: String,
}

impl Origin {
    pub(in crate::data) fn select(&self, examples: &[usize]) -> Self {
        Self {
            ids: Some(examples.iter().map(|&i| self.id(i)).collect()),
            left_out: self.left_out.clone(),
            unreadable: self.unreadable.clone(),
            picks: self.picks.clone(),
            failed: (0..examples.len()).filter(|&new| self.has_failed(examples[new])).collect(),
            form: self.form.clone(),
            written: self.written.clone(),
            positions: Some(examples.iter().map(|&i| self.position(i)).collect()),
            ..*self
        }
    }

    pub(crate) fn has_failed(&self, i: usize) -> bool {
        self.failed.binary_search(&i).is_ok()
    }

    pub(in crate::data) fn position(&self, i: usize) -> usize {
        self.positions.as_ref().map_or(i, |positions| positions[i])
    }

    pub(crate) fn pick(&self, i: usize) -> Pick {
        self.picks.get(&self.position(i)).copied().unwrap_or(Pick::Given)
    }

    pub(super) fn label_spelling(&self, i: usize) -> Option<&str> {
        self.written.as_ref()?.label_spellings.get(&self.position(i)).map(|text| &**text)
    }

    /// Whether the data writes numbers like `1,5`.
    pub(crate) fn has_decimal_comma(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.has_decimal_comma)
    }

    /// For each of these examples, its cells in the named columns as the table spells them.
    pub(crate) fn written_cells(&self, examples: &[usize], columns: &[&str]) -> Result<Option<Vec<Vec<String>>>> {
        let positions = Vec::from_iter(examples.iter().map(|&i| self.position(i)));
        self.written.as_ref().map_or(Ok(None), |written| written.originals.cells(&positions, columns))
    }

    /// The id of example `i`, as a label file would give it.
    pub fn id(&self, i: usize) -> String {
        self.ids.as_ref().and_then(|ids| ids.get(i).cloned()).unwrap_or_else(|| (i + 1).to_string())
    }

    /// The examples that no label file can name, as their id is blank or shared.
    pub(crate) fn unnameable(&self) -> Vec<usize> {
        let ids = self.ids.as_deref().unwrap_or_default();
        let mut counts = HashMap::new();
        ids.iter().for_each(|id| *counts.entry(id).or_insert(0) += 1);
        (0..ids.len()).filter(|&i| ids[i].is_empty() || counts[&ids[i]] > 1).collect()
    }
}
