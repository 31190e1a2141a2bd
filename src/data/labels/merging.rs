//! Joins the labels of label files to those that the data itself holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::files::{LabelFile, LabelRow};
use super::fingerprint::label_hash;
use super::mentions::{Catalogue, Found, report, report_outdated};
use super::raw::{Meaning, RawLabel};
use super::{Ids, LabelFiles, RawLabels};
use crate::data::dataset::{AddedLabel, Originals, Pick, Written};
use crate::data::strings::{are_one_name, tags_in};
use crate::notices::{note, warning};
use crate::settings::LABELS;
use crate::{Error, Result};

/// What a file says of one example. A label of `None` is a blank cell.
struct Verdict {
    example: usize,
    label: Option<RawLabel>,
    /// Whether a blank takes away the label that the data holds.
    removes: bool,
}

impl LabelFiles<'_> {
    /// Adds the labels, which replace those of the data, and then the corrections. An array labels the first `own`
    /// examples in order. A table names examples by their fingerprints or their `ids`.
    pub fn add_to(
        &self,
        raw: &mut RawLabels,
        own: usize,
        ids: &Ids,
        originals: impl Originals + 'static,
    ) -> Result<()> {
        let first_file = raw.lists.len();
        let files = self.labels.iter().map(|file| self.read_file(raw, file, own, ids)).collect::<Result<Vec<_>>>()?;
        let corrections = self.corrections.iter().map(|file| self.read_table(raw, file, ids, true));
        let corrections = corrections.collect::<Result<Vec<_>>>()?;
        let mut rows = files.iter().chain(&corrections).flat_map(|file| &file.rows);
        let needs_own_labels = self.keeps_written || rows.any(|row| !row.mention.fingerprint.is_empty());
        let own_labels = if needs_own_labels { raw.own_labels() } else { Vec::new() };
        let catalogue = Catalogue { ids, originals: &originals, count: raw.labels.len(), own_labels: &own_labels };
        let padded = padded_numbers(raw, files.iter().chain(&corrections));

        let verdicts = find_examples(files, catalogue, raw)?;
        add_labels(raw, verdicts, first_file)?;
        let mut added_labels = BTreeMap::new();
        for (example, label) in raw.labels.iter().enumerate() {
            if let Some(label) = label.as_ref().filter(|label| self.keeps_written && label.list >= first_file) {
                added_labels.insert(example, AddedLabel { hash: label.hash(), is_correction: false });
            }
        }
        for (file, source) in corrections.into_iter().zip(self.corrections) {
            let verdicts = find_examples(vec![file], catalogue, raw)?;
            match correct(raw, verdicts, &mut added_labels)? {
                [0, 0] if self.names_targets(source)? => {
                    note!("no_corrections", format!("{source} changes no label of this target"))
                }
                [0, 0] => {
                    let remedy = r#"edit its column "label", as the column "suggested" is not read"#;
                    warning!("no_corrections", format!("{source} corrects nothing"), remedy)
                }
                [changed, removed] => {
                    note!("corrections", format!("{source} changes {changed} of the labels and removes {removed}"))
                }
            }
        }
        for label in raw.labels.iter_mut().flatten().filter(|label| !padded.is_empty() && label.list >= first_file) {
            label.text = padded.get(&label.text).unwrap_or(&label.text).clone();
        }
        if self.keeps_written {
            raw.written = Some(Arc::new(Written {
                originals: Box::new(originals),
                own_labels,
                added_labels,
                label_spellings: raw.spellings(),
                has_decimal_comma: raw.has_decimal_comma,
            }));
        }
        Ok(())
    }
}

/// What the files say of the examples that are still there. It also notes the groups that they give.
fn find_examples(files: Vec<LabelFile>, catalogue: Catalogue, raw: &mut RawLabels) -> Result<Vec<Verdict>> {
    let mentions = Vec::from_iter(files.iter().flat_map(|file| &file.rows).map(|row| &row.mention));
    let mut all_found = catalogue.find(&mentions)?.into_iter();
    let mut verdicts = Vec::new();
    for LabelFile { name, in_order, rows, is_of_page, has_several_targets } in files {
        let rows: Vec<(LabelRow, Found)> = rows.into_iter().zip(&mut all_found).collect();
        let is_own_work = |row: &LabelRow| row.label.as_ref().is_some_and(|it| !row.mention.copies_folder(&it.text));
        let labeled = rows.iter().filter(|(row, _)| is_own_work(row)).map(|(row, found)| (&row.mention, *found));
        report(&name, &Vec::from_iter(labeled), "leave that file out")?;
        catalogue.ids.report_loose_match(&name);

        for (example, label) in in_order.into_iter().enumerate() {
            verdicts.push(Verdict { example, label, removes: false });
        }
        let mut outdated = Vec::new();
        for (LabelRow { mention, label, group, picked, pick }, found) in rows {
            let Some(example) = found.example else { continue };
            // A repeated label that the data does not hold is from an earlier round of suggestions.
            let pick = pick.unwrap_or(if raw.labels[example].is_some() { Pick::Given } else { Pick::Chosen });
            raw.picks.entry(example).and_modify(|earlier| *earlier = pick.max(*earlier)).or_insert(pick);
            raw.groups.extend((!group.is_empty()).then_some((example, group)));
            if let Some(then) = mention.outdated_label(example, catalogue.own_labels).filter(|_| !has_several_targets) {
                // The labeling page renews a row's fingerprint with each label. So if the data's label differs from the
                // fingerprint's, the data changed later.
                let in_data = raw.labels[example].as_ref();
                if label.as_ref().is_some_and(|label| label.hash() == then) || (is_of_page && in_data.is_some()) {
                    outdated.extend(label.filter(|it| in_data.is_none_or(|own| !is_same(own, it))).map(|_| mention.id));
                    continue;
                }
            }
            let removes = is_of_page && (picked == "removed" || !(picked.is_empty() || mention.fingerprint.is_empty()));
            verdicts.push(Verdict { example, label, removes });
        }
        report_outdated(&name, &outdated);
    }
    Ok(verdicts)
}

/// Adds the files' labels, which must agree with each other. The lists from index `first_file` on are label files.
fn add_labels(raw: &mut RawLabels, verdicts: Vec<Verdict>, first_file: usize) -> Result<()> {
    let mut replaced = Vec::new();
    for Verdict { example, label, removes } in verdicts {
        let Some(label) = label else {
            raw.labels[example].take_if(|earlier| removes && earlier.list < first_file);
            continue;
        };
        if let Some(earlier) = &raw.labels[example] {
            let is_from_elsewhere = earlier.list != label.list;
            // What could not be measured in one round of labeling may be measured in another. So between two files a
            // mark like `NA` gives way to a real label, whichever comes first.
            let is_replaceable = (is_from_elsewhere && earlier.meaning == Meaning::Missing) || is_same(earlier, &label);
            if earlier.list >= first_file && !is_replaceable {
                if is_from_elsewhere && label.meaning == Meaning::Missing {
                    continue;
                }
                let problem = format!("this id is already labeled in {}; keep one of the two", raw.place(earlier));
                return Err(Error::input(format!("{}: {problem}", raw.place(&label))));
            } else if !is_replaceable {
                replaced.push(raw.place(earlier));
            }
        }
        raw.labels[example] = Some(label);
    }
    if let Some(first) = replaced.first() {
        let whose = if raw.has_target_column { "the target column's" } else { "the folders'" };
        warning!(
            "labels_replaced",
            format!("{LABELS} replaces {} of {whose} labels, the first in {first}", replaced.len())
        );
    }
    Ok(())
}

/// Applies corrections, and returns how many labels were changed and how many removed. `audit` fills in every label
/// that it lists, so a blank label was deleted on purpose.
fn correct(raw: &mut RawLabels, verdicts: Vec<Verdict>, added: &mut BTreeMap<usize, AddedLabel>) -> Result<[usize; 2]> {
    let mut changed = 0;
    let mut removed = 0;
    let mut named = HashSet::new();
    for Verdict { example, label, .. } in verdicts {
        if let Some(label) = label.as_ref().filter(|_| !named.insert(example)) {
            return Err(Error::input(format!("{}: this id is corrected twice; keep one", raw.place(label))));
        }
        let is_kept = |(old, new): (&RawLabel, &RawLabel)| match (old.meaning, new.meaning) {
            (Meaning::Number(old) | Meaning::Censored(Some(old)), Meaning::Number(new)) if !raw.are_classes => {
                old == new
            }
            _ => are_one_name(&old.text, &new.text),
        };
        if !raw.labels[example].as_ref().zip(label.as_ref()).is_some_and(is_kept) {
            let hash = label.as_ref().map_or(label_hash("", None), RawLabel::hash);
            added.insert(example, AddedLabel { hash, is_correction: true });
            changed += usize::from(label.is_some());
            removed += usize::from(label.is_none() && raw.labels[example].is_some());
            raw.labels[example] = label;
        }
    }
    Ok([changed, removed])
}

/// Whether two labels differ at most in their spelling.
fn is_same(a: &RawLabel, b: &RawLabel) -> bool {
    match (a.meaning, b.meaning) {
        (Meaning::Number(_) | Meaning::Censored(Some(_)), _) => a.meaning == b.meaning && a.is_above() == b.is_above(),
        _ => are_one_name(&a.text, &b.text) || tags_of(a).is_some_and(|own| Some(own) == tags_of(b)),
    }
}

/// The tags of a label that can only be a list, in no order.
fn tags_of(label: &RawLabel) -> Option<BTreeSet<String>> {
    let is_list = label.text.contains('|') || label.text.starts_with("[\"");
    is_list.then(|| tags_in(&label.text).into_iter().collect())
}

/// A spreadsheet saves the class `007` as 7. So this maps such numbers to their padded spelling in the data or in
/// another file, unless one list of labels has both.
fn padded_numbers<'a>(raw: &'a RawLabels, files: impl Iterator<Item = &'a LabelFile>) -> HashMap<Box<str>, Box<str>> {
    let of_files = Vec::from_iter(files.flat_map(|file| &file.rows).filter_map(|row| row.label.as_ref()));
    let all = raw.labels.iter().flatten().filter(|_| !of_files.is_empty()).chain(of_files.iter().copied());
    let digits = all.filter(|label| label.text.bytes().all(|byte| byte.is_ascii_digit()));
    let texts = HashSet::<(usize, &str)>::from_iter(digits.map(|label| (label.list, &*label.text)));
    let unpadded = |text: &'a str| &text[text.find(|digit| digit != '0').unwrap_or(text.len() - 1)..];
    let mut padded = Vec::from_iter(texts.iter().filter(|(_, text)| unpadded(text) != *text));
    let ambiguous = HashSet::<&str>::from_iter(
        padded.iter().filter(|(list, text)| texts.contains(&(*list, unpadded(text)))).map(|(_, text)| unpadded(text)),
    );
    padded.sort_unstable();
    let clear = padded.into_iter().rev().filter(|(_, text)| !ambiguous.contains(unpadded(text)));
    clear.map(|&(_, text)| (unpadded(text).into(), text.into())).collect()
}
