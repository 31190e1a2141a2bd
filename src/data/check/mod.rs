//! [`check()`] reports how a data set was understood and what looks wrong in it, without training. A new check goes
//! here, with a field for its result in [`Findings`].

mod columns;
mod findings;
mod warnings;

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::Result;
use crate::data::copies::copies_among;
use crate::data::dataset::{Dataset, Images, Purpose};
use crate::data::io::Source;
use crate::data::load::{ReadOptions, Reader, ReaderOptions, load};
use columns::{leaks, range, roles};
use warnings::is_empty_text;

pub use findings::{ColumnReport, Copies, Findings, Leak, Overlap};
pub use warnings::check_before_training;

/// Reads data as training would, though it may have no labels yet, and looks for faults. It needs no device.
pub fn check(source: &Source, options: &ReadOptions, test: Option<&Source>) -> Result<Findings> {
    let data = &load(source, &ReadOptions { purpose: Purpose::Checking, ..options.clone() })?;
    let labeled = data.labeled();
    let mut by_content = HashMap::<u64, Vec<usize>>::new();
    (0..data.examples.len()).for_each(|i| by_content.entry(data.examples.fingerprint(i)).or_default().push(i));
    let mut sets: Vec<_> = by_content.values().filter(|set| set.len() > 1).collect();
    sets.sort_unstable();
    let copies = |set: &Vec<usize>| Copies {
        ids: set.iter().map(|&i| data.origin.id(i)).collect(),
        labels: set.iter().map(|&i| data.label(i)).collect(),
    };
    let duplicates: Vec<_> = sets.into_iter().map(copies).collect();
    let near_copies = copies_among(data, &Vec::from_iter(0..data.examples.len())).members();
    let differ =
        |set: &[usize]| set[1..].iter().any(|&i| data.examples.fingerprint(i) != data.examples.fingerprint(set[0]));
    let conflicts = |set: &&Copies| set.labels.iter().flatten().collect::<HashSet<_>>().len() > 1;
    let mut findings = Findings {
        kind: data.examples.field().kind(),
        labeled: labeled.len(),
        unlabeled: data.examples.len() - labeled.len(),
        task: (!labeled.is_empty()).then(|| data.schema.task()),
        classes: BTreeMap::new(),
        range: range(data.labels.numbers().iter().flatten().copied()),
        image_size: data.examples.get::<Images>().map(|images| images.size),
        empty_texts: (0..data.examples.len()).filter(|&i| is_empty_text(data, i)).count(),
        columns: roles(data, options),
        unreadable: data.origin.unreadable.clone(),
        conflicts: duplicates.iter().filter(conflicts).cloned().collect(),
        duplicates,
        near_copies: near_copies.iter().filter(|set| differ(set)).map(copies).collect(),
        leaks: leaks(data, &labeled, true),
        ambiguous_ids: data.origin.unnameable().len(),
        test: test.map(|test| overlap(data, &by_content, test)).transpose()?,
    };
    let classes = labeled.iter().filter_map(|&i| data.labels.classes(i)).flatten();
    let names = classes.filter_map(|&class| data.schema.class_names().get(class as usize));
    names.for_each(|name| *findings.classes.entry(name.clone()).or_default() += 1);
    Ok(findings)
}

/// Finds the test examples that equal a training example. The keys of `by_content` are the fingerprints of the training
/// examples.
fn overlap(data: &Dataset, by_content: &HashMap<u64, Vec<usize>>, test: &Source) -> Result<Overlap> {
    let labeled: HashSet<_> = data.labeled().into_iter().map(|i| data.examples.fingerprint(i)).collect();
    let mut overlap = Overlap::default();
    for chunk in Reader::open(test, &data.schema, &ReaderOptions::default())? {
        let chunk = chunk?;
        for (i, id) in chunk.ids.into_iter().enumerate() {
            overlap.n += usize::from(!chunk.unreadable[i]);
            match chunk.examples.fingerprint(i) {
                _ if chunk.unreadable[i] => overlap.unreadable.push(id),
                fingerprint if labeled.contains(&fingerprint) => overlap.labeled.push(id),
                fingerprint if by_content.contains_key(&fingerprint) => overlap.unlabeled.push(id),
                _ => {}
            }
        }
    }
    Ok(overlap)
}
