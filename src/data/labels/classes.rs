//! Reading labels as classes.

use super::doubts;
use super::raw::{Meaning, RawLabel, RawLabels};
use super::target::{LabelOptions, ReadLabels, ReadsLabels};
use crate::Result;
use crate::data::dataset::{Censored, Classes, Labels, Schema, UNKNOWN_CLASS};
use crate::data::io::{Source, limits};
use crate::data::strings::{Cell, NameIndex, Spellings, have_decimal_twins};
use crate::notices::note;

impl ReadsLabels for Classes {
    fn for_training(&self, source: &Source, raw: &RawLabels, options: &LabelOptions) -> Result<ReadLabels> {
        let are_numbers =
            raw.labels.iter().flatten().all(|label| matches!(label.meaning, Meaning::Number(_) | Meaning::Missing));
        let mut spellings = Spellings::default();
        // Another file may write 1.1 as 1.10, so they are two classes only where one file has both.
        let texts_of =
            |list| raw.labels.iter().flatten().filter(move |label| label.list == list).map(|label| &*label.text);
        spellings.keeps_decimals = (0..raw.lists.len()).any(|list| have_decimal_twins(texts_of(list)));
        for label in raw.labels.iter().flatten().filter(|label| !are_numbers || label.meaning != Meaning::Missing) {
            spellings.add(&label.text);
        }
        if spellings.distinct() > limits::CLASSES {
            let problem = format!("{} classes are over the limit of {}", spellings.distinct(), limits::CLASSES);
            return source.refuse(format!("{problem}; check that the target is the right column"));
        }
        let classes = options.with_listed(spellings);
        note!("task", format!("task: classification, with {} classes", classes.len()));
        doubts::report_lists(&classes);
        let labels = to_classes(raw, &classes, are_numbers);
        Ok(ReadLabels { labels, classes: Some(classes), censored: Censored::default() })
    }

    fn for_model(&self, raw: &RawLabels, schema: &Schema) -> Result<(Labels, Censored)> {
        let classes = schema.class_names();
        Ok((to_classes(raw, classes, classes.iter().all(|class| Cell::is_number(class))), Censored::default()))
    }
}

/// Looks up each label's class. If the classes `are_numbers`, a mark like `NA` means that there is no label. Among
/// named classes, `NA` is a class like any other.
fn to_classes(raw: &RawLabels, classes: &[String], are_numbers: bool) -> Labels {
    let index = NameIndex::new(classes);
    let class = |label: &Option<RawLabel>| {
        let label = label.as_ref().filter(|label| !are_numbers || label.meaning != Meaning::Missing)?;
        Some(index.find(&label.text).map_or(UNKNOWN_CLASS, |class| class as u32))
    };
    Labels::Classes(raw.labels.iter().map(class).collect())
}
