//! Reading labels as sets of tags.

use std::collections::BTreeSet;

use super::raw::RawLabels;
use super::target::{LabelOptions, ReadLabels, ReadsLabels};
use crate::Result;
use crate::data::dataset::{Censored, Labels, Schema, Tags, UNKNOWN_CLASS};
use crate::data::io::{Source, limits};
use crate::data::strings::{NO_TAGS, NameIndex, Spellings, list, split_tags, tags_in};
use crate::notices::{note, warning};

impl ReadsLabels for Tags {
    fn for_training(&self, source: &Source, raw: &RawLabels, options: &LabelOptions) -> Result<ReadLabels> {
        // A tag like `food, drink` shows itself beside another separator. It is then not split where it stands alone.
        let parts = raw.labels.iter().flatten().flat_map(|label| tags_in(&label.text));
        let known = NameIndex::new(&Vec::from_iter(BTreeSet::from_iter(parts.chain(options.listed.iter().cloned()))));
        let sets = split_all(raw, &known);
        let mut spellings = Spellings::default();
        sets.iter().flatten().flatten().for_each(|tag| spellings.add(tag));
        if spellings.distinct() > limits::CLASSES {
            let problem = format!("{} tags are over the limit of {}", spellings.distinct(), limits::CLASSES);
            return source.refuse(format!("{problem}; check that the target is the right column"));
        }
        let tags = options.with_listed(spellings);
        if tags.is_empty() {
            return source.refuse(format!("every label is {NO_TAGS}; label some examples that have a tag"));
        }
        note!("task", format!("task: tags, of which there are {}", tags.len()));
        let labels = to_indices(&sets, &NameIndex::new(&tags));
        Ok(ReadLabels { labels, classes: Some(tags), censored: Censored::default() })
    }

    fn for_model(&self, raw: &RawLabels, schema: &Schema) -> Result<(Labels, Censored)> {
        let known = NameIndex::new(schema.class_names());
        let sets = split_all(raw, &known);
        let unknown = BTreeSet::from_iter(sets.iter().flatten().flatten().filter(|tag| known.find(tag).is_none()));
        if !unknown.is_empty() {
            let names = list(&Vec::from_iter(unknown));
            warning!("unknown_tags", format!("the model has never seen these tags, so they count as missed: {names}"));
        }
        Ok((to_indices(&sets, &known), Censored::default()))
    }
}

fn split_all(raw: &RawLabels, known: &NameIndex) -> Vec<Option<Vec<String>>> {
    let split = |text: &str| split_tags(text, |cell| known.find(cell).is_some());
    raw.labels.iter().map(|label| Some(split(&label.as_ref()?.text))).collect()
}

/// Each tag that is not `known` becomes an [`UNKNOWN_CLASS`] of its own.
fn to_indices(sets: &[Option<Vec<String>>], known: &NameIndex) -> Labels {
    let indices = |set: &Vec<String>| {
        let found = BTreeSet::from_iter(set.iter().map(|tag| known.find(tag).ok_or(tag)));
        Vec::from_iter(found.into_iter().map(|index| index.map_or(UNKNOWN_CLASS, |index| index as u32)))
    };
    Labels::Tags(sets.iter().map(|set| set.as_ref().map(indices)).collect())
}
