//! [`check()`] reports how a data set was understood and what looks wrong in it, without training. A new check goes
//! here, with a field for its result in [`Findings`].

mod findings;
mod leaks;
mod warnings;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use findings::{ColumnReport, Copies, Findings, Leak, Overlap};
use leaks::leaks;
pub use warnings::check_before_training;

use crate::Result;
use crate::data::copies::copies_among;
use crate::data::dataset::{Column, ColumnKind, Dataset, Examples, Input, Labels, Purpose, Rows, Skipped};
use crate::data::io::Source;
use crate::data::load::{ReadOptions, Reader, ReaderOptions, load};
use crate::data::strings::list;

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
    let (kind, image_size, empty_texts) = match &data.examples {
        Examples::Rows(_) => ("table", None, 0),
        Examples::Images(images) => ("images", Some(images.size), 0),
        Examples::Texts(texts) => ("texts", None, texts.iter().filter(|text| text.is_empty()).count()),
    };
    let mut findings = Findings {
        kind,
        labeled: labeled.len(),
        unlabeled: data.examples.len() - labeled.len(),
        task: (!labeled.is_empty()).then(|| data.schema.task()),
        classes: BTreeMap::new(),
        range: None,
        image_size,
        empty_texts,
        columns: columns(data, options),
        unreadable: data.origin.unreadable.clone(),
        conflicts: duplicates.iter().filter(conflicts).cloned().collect(),
        duplicates,
        near_copies: near_copies.iter().filter(|set| differ(set)).map(copies).collect(),
        leaks: leaks(data, &labeled, true),
        ambiguous_ids: data.origin.unnameable().len(),
        test: test.map(|test| overlap(data, &by_content, test)).transpose()?,
    };
    match &data.labels {
        Labels::Values(values) => findings.range = range(values.iter().flatten().copied()),
        Labels::Classes(_) => {
            let names = labeled.iter().filter_map(|&i| data.label(i));
            names.for_each(|name| *findings.classes.entry(name).or_default() += 1);
        }
    }
    Ok(findings)
}

fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.filter(|value| !value.is_nan()).map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn columns(data: &Dataset, options: &ReadOptions) -> Vec<ColumnReport> {
    let with_role =
        |name: &String, role| ColumnReport { name: name.clone(), role, kind: None, missing: None, note: String::new() };
    let text = if let Input::Text { column } = &data.schema.input { column } else { &None };
    let named =
        [(&data.schema.target, "target"), (&data.schema.id, "id"), (&data.schema.group, "group"), (text, "text")];
    let mut all: Vec<_> = named.into_iter().filter_map(|(name, role)| Some(with_role(name.as_ref()?, role))).collect();
    if let (Input::Table(columns), Examples::Rows(rows)) = (&data.schema.input, &data.examples) {
        all.extend(columns.iter().enumerate().map(|(index, column)| input(column, rows, index)));
    }
    all.extend(options.ignore.iter().map(|name| with_role(name, "ignored")));
    let left_out =
        |column: &Skipped| ColumnReport { note: column.reason.clone(), ..with_role(&column.name, "left out") };
    all.extend(data.origin.left_out.iter().map(left_out));
    all
}

fn input(column: &Column, rows: &Rows, index: usize) -> ColumnReport {
    let values = || (0..rows.len()).map(|i| rows.row(i)[index]);
    let span = range(values()).map_or(String::new(), |ends| ends.map(|end| column.kind.show(end)).join(" to "));
    let (kind, note) = match &column.kind {
        ColumnKind::Number => ("number", span),
        ColumnKind::Boolean => ("boolean", String::new()),
        ColumnKind::Date { .. } => ("date", span),
        ColumnKind::Category(levels) => ("category", list(levels)),
    };
    let missing = Some(values().filter(|value| value.is_nan()).count());
    ColumnReport { name: column.name.clone(), role: "input", kind: Some(kind), missing, note }
}

/// Finds the test examples that equal a training example. `by_content` has the fingerprints of the latter as its keys.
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
