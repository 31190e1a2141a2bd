//! Picks the fields that the models read out of a row of JSON. Any other field is only skipped, however large it is.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::data::{NameIndex, json_fields};

/// The most names of unwanted fields that are kept for each row, so that an error can point out a misspelled name.
const MOST_OTHER_NAMES: usize = 20;

pub struct WantedFields {
    leaves: NameIndex,
    /// The objects and lists that hold wanted fields, such as `size` for `size.width`.
    parents: NameIndex,
    /// One more than the highest position in a list that is wanted.
    list_len: usize,
}

impl WantedFields {
    pub fn new(names: &[&str]) -> Self {
        let parents = names.iter().flat_map(|name| name.match_indices('.').map(|(dot, _)| &name[..dot]));
        let positions = names.iter().flat_map(|name| name.split('.').skip(1)).filter_map(|part| part.parse().ok());
        let list_len = positions.max().map_or(0, |last: usize| last.saturating_add(1));
        Self { leaves: NameIndex::new(names), parents: NameIndex::new(&Vec::from_iter(parents)), list_len }
    }

    /// The names and the cells of the wanted fields, and then some other names with blank cells.
    pub fn of_row(&self, row: &RawValue) -> serde_json::Result<Vec<(String, String)>> {
        let mut fields = Vec::new();
        let mut others = Vec::new();
        let mut nested = vec![(String::new(), row)];
        while let Some((parent, value)) = nested.pop() {
            for (key, value) in self.parts_of(value)? {
                let name = if parent.is_empty() { key.trim().into() } else { format!("{parent}.{}", key.trim()) };
                match value.get().starts_with(['{', '[']) {
                    true if self.parents.has_one_like(&name) => nested.push((name, value)),
                    false if self.leaves.has_one_like(&name) => {
                        fields.extend(json_fields(&name, serde_json::from_str(value.get())?))
                    }
                    false if others.len() < MOST_OTHER_NAMES => others.push((name, String::new())),
                    true | false => {}
                }
            }
        }
        fields.append(&mut others);
        Ok(fields)
    }

    /// The fields of an object, or as many items of a list as could be wanted.
    fn parts_of<'a>(&self, nested: &'a RawValue) -> serde_json::Result<BTreeMap<String, &'a RawValue>> {
        if nested.get().starts_with('{') {
            return serde_json::from_str(nested.get());
        }
        let items = serde_json::from_str::<Vec<&RawValue>>(nested.get())?;
        Ok(items.into_iter().take(self.list_len).enumerate().map(|(index, item)| (index.to_string(), item)).collect())
    }
}
