//! What was understood of a data set, and what looks wrong in it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use crate::Result;
use crate::data::columns::{explained, repeats_target};
use crate::data::dataset::{
    Column, ColumnKind, Dataset, Examples, ImageSize, Input, Labels, Purpose, Rows, Skipped, Task,
};
use crate::data::io::Source;
use crate::data::load::{ReadOptions, Reader, ReaderOptions, load};
use crate::data::strings::list;

/// A column that explains this much of the target by itself is suspect.
const SUSPECT: f64 = 0.9;

/// What [`check`] finds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// `table`, `images` or `texts`.
    pub kind: &'static str,
    /// The examples with a label.
    pub labeled: usize,
    /// Those without.
    pub unlabeled: usize,
    /// None without labels.
    pub task: Option<Task>,
    /// The labels of each class.
    pub classes: BTreeMap<String, usize>,
    /// The least and the largest label, for numbers.
    pub range: Option<[f64; 2]>,
    /// The size that images are brought to; training on a small device may reduce it.
    pub image_size: Option<ImageSize>,
    /// How many texts are empty.
    pub empty_texts: usize,
    /// A table's columns.
    pub columns: Vec<ColumnReport>,
    /// The files that cannot be read.
    pub unreadable: Vec<Skipped>,
    /// Each set of equal examples.
    pub duplicates: Vec<Copies>,
    /// Those of them whose labels differ.
    pub conflicts: Vec<Copies>,
    /// The columns that give the target away.
    pub leaks: Vec<Leak>,
    /// The ids that are blank or shared, and so of no use in a label file.
    pub ambiguous_ids: usize,
    /// What the test data shares with this.
    pub test: Option<Overlap>,
}

/// What a column is used for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its header.
    pub name: String,
    /// `target`, `id`, `group`, `text`, `input`, `ignored` or `left out`.
    pub role: &'static str,
    /// For an input: `number`, `boolean`, `date` or `category`.
    #[serde(rename = "type")]
    pub kind: Option<&'static str>,
    /// An input's missing cells.
    pub missing: Option<usize>,
    /// An input's range or number of categories, or why a column was left out.
    pub note: String,
}

/// Examples that are equal in all that a model reads.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Copies {
    /// Their ids.
    pub ids: Vec<String>,
    /// Each one's label.
    pub labels: Vec<Option<String>>,
}

/// A column that predicts the target by itself.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Leak {
    /// Its header.
    pub column: String,
    /// The share of the target's variation that it explains.
    pub explained: f64,
}

/// The test examples that are in the training data too.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// All test examples that can be read.
    pub n: usize,
    /// The ids of those that equal a labeled example.
    pub labeled: Vec<String>,
    /// The ids of those that equal only unlabeled ones.
    pub unlabeled: Vec<String>,
    /// The test files that cannot be read.
    pub unreadable: Vec<String>,
}

/// Reads data as training would, though it may have no labels yet, and looks for faults. It needs no device.
pub fn check(source: &Source, options: &ReadOptions, test: Option<&Source>) -> Result<Findings> {
    let data = &load(source, &ReadOptions { purpose: Purpose::Checking, ..options.clone() })?;
    let (labeled, mut by_content) = (data.labeled(), HashMap::<u64, Vec<usize>>::new());
    (0..data.examples.len()).for_each(|i| by_content.entry(data.examples.fingerprint(i)).or_default().push(i));
    let mut sets: Vec<_> = by_content.values().filter(|set| set.len() > 1).collect();
    sets.sort_unstable();
    let copies = |set: &Vec<usize>| Copies {
        ids: set.iter().map(|&i| data.origin.id(i)).collect(),
        labels: set.iter().map(|&i| data.label(i)).collect(),
    };
    let duplicates: Vec<_> = sets.into_iter().map(copies).collect();
    let conflicts = |set: &&Copies| set.labels.iter().flatten().collect::<HashSet<_>>().len() > 1;
    let mut findings = Findings {
        kind: "table",
        labeled: labeled.len(),
        unlabeled: data.examples.len() - labeled.len(),
        task: (!labeled.is_empty()).then(|| data.schema.task()),
        classes: BTreeMap::new(),
        range: None,
        image_size: None,
        empty_texts: 0,
        columns: columns(data, options),
        unreadable: data.origin.unreadable.clone(),
        conflicts: duplicates.iter().filter(conflicts).cloned().collect(),
        duplicates,
        leaks: leaks(data, &labeled),
        ambiguous_ids: data.origin.unnameable().len(),
        test: test.map(|test| overlap(data, &by_content, test)).transpose()?,
    };
    match &data.labels {
        Labels::Values(values) => findings.range = range(values.iter().flatten().copied()),
        Labels::Classes(_) => labeled
            .iter()
            .filter_map(|&i| data.label(i))
            .for_each(|name| *findings.classes.entry(name).or_default() += 1),
    }
    match &data.examples {
        Examples::Rows(_) => {}
        Examples::Images(images) => (findings.kind, findings.image_size) = ("images", Some(images.size)),
        Examples::Texts(texts) => {
            (findings.kind, findings.empty_texts) = ("texts", texts.iter().filter(|text| text.is_empty()).count())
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
    let left_out = |it: &Skipped| ColumnReport { note: it.reason.clone(), ..with_role(&it.name, "left out") };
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

fn leaks(data: &Dataset, labeled: &[usize]) -> Vec<Leak> {
    let (Input::Table(columns), Examples::Rows(rows)) = (&data.schema.input, &data.examples) else { return Vec::new() };
    // Copies of a row are neighbours in every column.
    let mut prints = HashSet::new();
    let distinct = Vec::from_iter(labeled.iter().copied().filter(|&i| prints.insert(data.examples.fingerprint(i))));
    let leak = |(index, column): (usize, &Column)| {
        let value = |i: usize| rows.row(i)[index];
        let repeats = repeats_target(labeled, value, &data.labels);
        let explained = explained(&distinct, value, &data.labels).max(if repeats { 0.99 } else { 0.0 });
        (explained >= SUSPECT).then(|| Leak { column: column.name.clone(), explained })
    };
    columns.iter().enumerate().filter_map(leak).collect()
}

fn overlap(data: &Dataset, by_content: &HashMap<u64, Vec<usize>>, test: &Source) -> Result<Overlap> {
    let labeled: HashSet<_> = data.labeled().into_iter().map(|i| data.examples.fingerprint(i)).collect();
    let mut overlap = Overlap::default();
    for chunk in Reader::open(test, &data.schema, &ReaderOptions::default())? {
        let chunk = chunk?;
        for (i, id) in chunk.ids.into_iter().enumerate() {
            overlap.n += usize::from(!chunk.unreadable[i]);
            match chunk.examples.fingerprint(i) {
                _ if chunk.unreadable[i] => overlap.unreadable.push(id),
                print if labeled.contains(&print) => overlap.labeled.push(id),
                print if by_content.contains_key(&print) => overlap.unlabeled.push(id),
                _ => {}
            }
        }
    }
    Ok(overlap)
}
