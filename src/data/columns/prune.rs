//! Leaves out columns whose values cannot help, and warns of those that help too much.

use std::collections::HashSet;

use super::{LeftOut, repeats_target};
use crate::data::dataset::{Column, ColumnKind, Dataset, Examples, Input, Labels, Purpose, Rows};
use crate::data::strings::{is_any, quote};

/// Removes the useless columns. The first `own_rows` rows are those of the main file, in its order.
pub fn prune(
    columns: &mut Vec<Column>,
    rows: &mut Rows,
    own_rows: usize,
    labels: &Labels,
    purpose: Purpose,
    left_out: &mut LeftOut,
) {
    let labeled = labels.indices(true);
    let judge_by_labels = purpose != Purpose::Suggesting && !labeled.is_empty();
    let is_alone = columns.len() == 1;
    let mut keep = Vec::new();
    for (c, column) in columns.iter().enumerate() {
        let value = |i: usize| rows.row(i)[c];
        let own_values = (0..own_rows).map(value);
        let is_number = column.kind == ColumnKind::Number;
        let reason = if is_number && !is_alone && counts_rows(own_values.clone()) {
            Some("row numbers")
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
        };
        match reason {
            Some(reason) => left_out.add(&column.name, reason),
            None if purpose == Purpose::Training && repeats_target(&labeled, value, labels) => log::warn!(
                "column {} all but equals the target; if it is unknown when you predict, leave it out with --ignore",
                quote(&column.name)
            ),
            None => {}
        }
        keep.push(reason.is_none());
    }
    retain_columns(columns, rows, &keep);
}

impl Dataset {
    /// Leaves out the columns that are constant in the labeled rows, as reading does; from `others` too.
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

pub fn retain_columns(columns: &mut Vec<Column>, rows: &mut Rows, keep: &[bool]) {
    let mut flags = keep.iter().cycle();
    columns.retain(|_| flags.next() == Some(&true));
    rows.values.retain(|_| flags.next() == Some(&true));
    rows.columns = columns.len();
}

/// Only a count from 0 or 1 qualifies: years and Unix times go up by one too.
fn counts_rows(values: impl ExactSizeIterator<Item = f64> + Clone) -> bool {
    values.len() >= 5
        && [0, 1].iter().any(|start| values.clone().enumerate().all(|(i, value)| value == (start + i) as f64))
}

/// Distinct integers may as well be prices or weights, so the name must agree. `NO` is a gas.
fn is_named_like_an_id(name: &str) -> bool {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let camel_case =
        name.strip_suffix("ID").or(name.strip_suffix("Id")).is_some_and(|stem| stem.ends_with(char::is_lowercase));
    camel_case
        || name.ends_with('#')
        || words.first().is_some_and(|word| is_any(word, &["id", "unnamed"]))
        || words.last().is_some_and(|word| is_any(word, &["id", "no", "nr", "key", "identifier"]) && name != "NO")
        || is_any(&words.concat(), &["index", "idx", "row", "rowid", "rownumber", "userid", "serial", "serialnumber"])
}

/// Nearly distinct will do, since rows get duplicated.
pub fn are_distinct_integers(values: impl Iterator<Item = f64>) -> bool {
    let present: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    let distinct: HashSet<u64> = present.iter().map(|value| value.to_bits()).collect();
    present.iter().all(|value| value.fract() == 0.0) && 10 * distinct.len() > 9 * present.len()
}

fn is_constant(values: impl Iterator<Item = f64>, kind: &ColumnKind) -> bool {
    // A category that is either ticked or blank does tell rows apart.
    let mut values = values.filter(|value| !value.is_nan() || matches!(kind, ColumnKind::Category(_)));
    values.next().is_none_or(|first| values.all(|value| value == first || (value.is_nan() && first.is_nan())))
}
