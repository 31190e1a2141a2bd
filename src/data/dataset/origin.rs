//! What reading learned besides the examples: their names, and what it had to leave out.

use std::collections::HashMap;

use serde::Serialize;

/// Where a data set came from. Training uses none of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Origin {
    /// What a label file calls each example; `None` where they are numbered from 1.
    pub ids: Option<Vec<String>>,
    /// The columns that could not be used, by name.
    pub left_out: Vec<Skipped>,
    /// The files that could not be read, by id.
    pub unreadable: Vec<Skipped>,
    /// Whether some labels are answers to suggestions, and so no random sample.
    pub suggested: bool,
}

/// A column or a file that was passed over.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// Why.
    pub reason: String,
}

impl Origin {
    pub(in crate::data) fn select(&self, examples: &[usize]) -> Self {
        let (left_out, unreadable) = (self.left_out.clone(), self.unreadable.clone());
        Self { ids: Some(examples.iter().map(|&i| self.id(i)).collect()), left_out, unreadable, ..*self }
    }

    /// What a label file calls example `i`.
    pub fn id(&self, i: usize) -> String {
        self.ids.as_ref().and_then(|ids| ids.get(i).cloned()).unwrap_or_else(|| (i + 1).to_string())
    }

    /// The examples that no label file can name, as their id is blank or shared.
    pub(crate) fn unnameable(&self) -> Vec<usize> {
        let (ids, mut counts) = (self.ids.as_deref().unwrap_or_default(), HashMap::new());
        ids.iter().for_each(|id| *counts.entry(id).or_insert(0) += 1);
        (0..ids.len()).filter(|&i| ids[i].is_empty() || counts[&ids[i]] > 1).collect()
    }
}
