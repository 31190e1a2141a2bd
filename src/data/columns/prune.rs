//! Leaves out the columns that a model cannot learn from, and warns of those that nearly repeat the target.

use std::collections::HashSet;

use super::left_out::{OTHER_RESULT, ROW_NUMBERS};
use super::{LeftOut, repeats_target};
use crate::data::dataset::{Column, ColumnKind, Dataset, Examples, Input, Labels, Purpose, Rows, Texts};
use crate::data::strings::{is_any, quote};
use crate::notices::warning;
use crate::settings::IGNORE;

/// With fewer unlabeled rows than this, their blank cells may just be failed measurements.
const FEWEST_UNLABELED: usize = 5;

/// What decides which columns stay, besides their values.
pub struct Pruning<'a> {
    pub purpose: Purpose,
    /// The columns that are never removed.
    pub wanted: &'a [String],
    /// Whether to remove every column that counts up from 0 or 1. This is off when time order is looked for, because
    /// `remove_counters` has then already judged such columns.
    pub removes_row_numbers: bool,
}

/// Removes row numbers, identifiers and constant columns. Only the first `own_rows` rows, which are the main file's,
/// are used to recognise row numbers and identifiers, since the numbering may start again in an `unlabeled` file.
///
/// A column that `may_be_result` is also removed if only the labeled rows have it.
pub fn prune(
    columns: &mut Vec<Column>,
    rows: &mut Rows,
    own_rows: usize,
    labels: &Labels,
    &Pruning { purpose, wanted, removes_row_numbers }: &Pruning,
    may_be_result: impl Fn(&Column) -> bool,
    left_out: &mut LeftOut,
) {
    let labeled = labels.indices(true);
    let judge_by_labels = purpose != Purpose::Suggesting && !labeled.is_empty();
    let is_alone = columns.len() == 1;
    let useless = |(c, column): (usize, &Column)| {
        let value = |i: usize| rows.row(i)[c];
        let own_values = (0..own_rows).map(value);
        let is_number = column.kind == ColumnKind::Number;
        if removes_row_numbers && is_number && !is_alone && counts_rows(own_values.clone()) {
            Some(ROW_NUMBERS)
        } else if is_number && is_named_like_an_id(&column.name) && are_distinct_integers(own_values) {
            Some("identifiers")
        } else if (0..rows.len()).all(|i| value(i).is_nan()) {
            Some("no values")
        } else if is_constant((0..rows.len()).map(value), &column.kind) {
            Some("the same value in every row")
        } else if judge_by_labels && is_constant(labeled.iter().map(|&i| value(i)), &column.kind) {
            Some("constant or missing in all labeled rows")
        } else {
            None
        }
    };
    let reasons = Vec::from_iter(columns.iter().enumerate().map(useless));
    // A row without any input, such as one of a form that is still to be filled in, says nothing about the columns.
    let has_input =
        |&i: &usize| rows.row(i).iter().zip(&reasons).any(|(value, reason)| reason.is_none() && !value.is_nan());
    let unlabeled = Vec::from_iter(labels.indices(false).into_iter().filter(has_input));
    let mut keep = Vec::new();
    for (c, (column, reason)) in columns.iter().zip(reasons).enumerate() {
        let value = |i: usize| rows.row(i)[c];
        let is_result = || may_be_result(column) && is_only_known_with_labels(&labeled, &unlabeled, value);
        let reason = reason.or_else(|| is_result().then_some(OTHER_RESULT)).filter(|_| !wanted.contains(&column.name));
        match reason {
            Some(reason) => left_out.add(&column.name, reason),
            None if purpose == Purpose::Training && repeats_target(&labeled, value, labels) => warning!(
                "leaking_column",
                format!("column {} all but equals the target", quote(&column.name)),
                format!("if it is unknown when you predict, leave it out with {IGNORE}")
            ),
            None => {}
        }
        keep.push(reason.is_none());
    }
    retain_columns(columns, rows, &keep);
}

/// Removes the columns of texts that no labeled row fills, and those that only labeled rows do, such as a resolution.
pub fn prune_texts(columns: &mut Vec<(String, Texts)>, labels: &Labels, purpose: Purpose, left_out: &mut LeftOut) {
    let [labeled, unlabeled] = [true, false].map(|is_labeled| labels.indices(is_labeled));
    columns.retain(|(name, texts)| {
        let value = |i: usize| if texts.text(i).is_empty() { f64::NAN } else { 0.0 };
        let judge_by_labels = purpose != Purpose::Suggesting && !labeled.is_empty();
        let is_blank = judge_by_labels && labeled.iter().all(|&i| value(i).is_nan());
        let is_result = is_only_known_with_labels(&labeled, &unlabeled, value);
        let reason =
            is_blank.then_some("constant or missing in all labeled rows").or(is_result.then_some(OTHER_RESULT));
        reason.inspect(|reason| left_out.add(name, reason)).is_none()
    });
}

/// Whether nine in ten unlabeled rows lack a column that most labeled rows have, and too many of them for chance.
fn is_only_known_with_labels(labeled: &[usize], unlabeled: &[usize], value: impl Fn(usize) -> f64) -> bool {
    let count_blank = |rows: &[usize]| rows.iter().filter(|&&i| value(i).is_nan()).count() as f64;
    let usual_share = (count_blank(labeled) + 1.0) / (labeled.len() + 2) as f64;
    usual_share < 0.5 && unlabeled.len() >= FEWEST_UNLABELED && {
        // Most columns are ruled out by their first few unlabeled rows.
        let is_rare = unlabeled.iter().filter(|&&i| !value(i).is_nan()).nth(unlabeled.len() / 10).is_none();
        is_rare && usual_share.powf(count_blank(unlabeled)) < 1e-3
    }
}

impl Dataset {
    /// Leaves out the columns that are constant in the labeled rows, as loading does. The same columns are removed from
    /// `others`, such as test rows. Nothing changes if no column would remain.
    pub(crate) fn prune_with(&mut self, others: &mut [Examples]) {
        let labeled = self.labeled();
        let (Input::Table(columns), Examples::Rows(rows)) = (&mut self.schema.input, &mut self.examples) else {
            return;
        };
        let varies =
            |(c, column): (usize, &Column)| !is_constant(labeled.iter().map(|&i| rows.row(i)[c]), &column.kind);
        let keep: Vec<_> = columns.iter().enumerate().map(varies).collect();
        if keep.contains(&true) {
            for other in others {
                if let Examples::Rows(rows) = other {
                    retain_columns(&mut columns.clone(), rows, &keep);
                }
            }
            retain_columns(columns, rows, &keep);
        }
    }
}

/// Keeps the columns whose entry in `keep` is true.
pub fn retain_columns(columns: &mut Vec<Column>, rows: &mut Rows, keep: &[bool]) {
    let mut flags = keep.iter().cycle();
    columns.retain(|_| flags.next() == Some(&true));
    rows.values.retain(|_| flags.next() == Some(&true));
    rows.columns = columns.len();
}

/// Whether the values are row numbers. They must start at 0 or 1, because years and Unix times can go up by one too.
fn counts_rows(values: impl ExactSizeIterator<Item = f64> + Clone) -> bool {
    values.len() >= 5
        && [0, 1].iter().any(|start| values.clone().enumerate().all(|(i, value)| value == (start + i) as f64))
}

/// Distinct integers may just as well be prices or weights, so a column counts as ids only if its name says so too.
/// `NO` in capitals is nitric oxide, not "number".
pub fn is_named_like_an_id(name: &str) -> bool {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let camel_case =
        name.strip_suffix("ID").or(name.strip_suffix("Id")).is_some_and(|stem| stem.ends_with(char::is_lowercase));
    camel_case
        || name.ends_with('#')
        || words.first().is_some_and(|word| is_any(word, &["id", "unnamed"]))
        || words.last().is_some_and(|word| is_any(word, &["id", "no", "nr", "key", "identifier"]) && name != "NO")
        || is_any(&words.concat(), &["index", "idx", "row", "rowid", "rownumber", "userid", "serial", "serialnumber"])
}

/// Whether the values are whole numbers, over 90% of them distinct. A few repeats are allowed, since rows get
/// duplicated.
pub fn are_distinct_integers(values: impl Iterator<Item = f64>) -> bool {
    let present: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    let distinct: HashSet<u64> = present.iter().map(|value| value.to_bits()).collect();
    present.iter().all(|value| value.fract() == 0.0) && 10 * distinct.len() > 9 * present.len()
}

fn is_constant(values: impl Iterator<Item = f64>, kind: &ColumnKind) -> bool {
    // Missing numbers are ignored, but a missing category counts as a value: a box that is either ticked or blank does
    // tell rows apart.
    let mut values = values.filter(|value| !value.is_nan() || matches!(kind, ColumnKind::Category(_)));
    values.next().is_none_or(|first| values.all(|value| value == first || (value.is_nan() && first.is_nan())))
}
