//! Columns that count rows, like a serial number. Such a column gives the rows' order, and is an input only if it helps
//! to predict later rows: in a file that is sorted by its target, it would tell every label and predict nothing.

use super::names::{names_moments, names_quantities, names_times};
use super::quick_model;
use super::series::distinct;
use super::sorting::{by_value, is_monotonic};
use crate::data::columns::{LeftOut, ROW_NUMBERS, is_named_like_an_id, retain_columns};
use crate::data::dataset::{Clue, Column, ColumnKind, Labels, Rows};
use crate::data::prepare::ColumnUse;

/// With fewer rows, a column may look like a counter by chance. The first limit is for values that are in order and
/// have no gap, and the second for any others.
const FEWEST_ROWS: [usize; 2] = [5, 20];
/// With fewer labels, a counter's use as an input cannot be tested.
const FEWEST_LABELS: usize = 9;

/// Takes the counters that are not inputs out of a table, and gives them as clues to its order. Only the first
/// `own_rows` are the main file's, as a count may start again in another file. The `wanted` columns stay.
pub fn remove_counters(
    columns: &mut Vec<Column>,
    rows: &mut Rows,
    own_rows: usize,
    labels: &Labels,
    wanted: &[String],
    left_out: &mut LeftOut,
) -> Vec<Clue> {
    let table = &*rows;
    let values = |column: usize, count: usize| (0..count).map(move |row| table.row(row)[column]);
    let is_counter = |column: usize| columns[column].kind == ColumnKind::Number && counts(values(column, own_rows));
    let counters = Vec::from_iter((0..columns.len()).filter(|&column| is_counter(column)));
    let varies = |column: usize| distinct(&Vec::from_iter(values(column, own_rows))).len() > 1;
    let has_others = !counters.is_empty() && (0..columns.len()).any(|it| !counters.contains(&it) && varies(it));
    let is_input = |column: usize| {
        let name = &columns[column].name;
        let is_in_order = is_monotonic(&Vec::from_iter(values(column, own_rows)));
        let is_only_input = !has_others && !is_named_like_an_id(name);
        is_only_input || wanted.contains(name) || is_useful_input(columns, table, column, is_in_order, labels)
    };
    let keep = Vec::from_iter((0..columns.len()).map(|column| !counters.contains(&column) || is_input(column)));
    let clue = |column: usize| {
        left_out.add(&columns[column].name, ROW_NUMBERS);
        // The rows of other files come after all of the main file's.
        let later = std::iter::repeat_n(f64::MAX, rows.len() - own_rows);
        Clue { column: columns[column].clone(), values: values(column, own_rows).chain(later).collect() }
    };
    let clues = Vec::from_iter((0..columns.len()).filter(|&column| !keep[column]).map(clue));
    if !clues.is_empty() {
        retain_columns(columns, rows, &keep);
    }
    clues
}

/// Whether the values are whole numbers that hardly repeat, and fill at least half of their range. Rows get deleted,
/// duplicated and shuffled.
fn counts(values: impl ExactSizeIterator<Item = f64> + Clone) -> bool {
    let count = values.len();
    if count < FEWEST_ROWS[0] || !values.clone().all(|value| value.fract() == 0.0) {
        return false;
    }
    let [least, most] = values.clone().fold([f64::MAX, f64::MIN], |[least, most], it| [least.min(it), most.max(it)]);
    if !(0.9 * count as f64..2.0 * count as f64).contains(&(most - least + 1.0)) {
        return false;
    }
    let has_no_gap = values.clone().enumerate().all(|(row, value)| value == least + row as f64);
    has_no_gap || (count >= FEWEST_ROWS[1] && 20 * distinct(&Vec::from_iter(values)).len() > 19 * count)
}

fn is_useful_input(columns: &[Column], rows: &Rows, counter: usize, is_in_order: bool, labels: &Labels) -> bool {
    let name = &columns[counter].name;
    // A dose may act through a curve that no line extrapolates, and a year is held out by later blocks in training.
    if is_named_like_an_id(name) || names_quantities(name) || names_moments(name) {
        return !is_named_like_an_id(name);
    }
    let labeled = labels.indices(true);
    let sample = Vec::from_iter(quick_model::sample(labeled.len()).into_iter().map(|label| labeled[label]));
    let order = by_value(&Vec::from_iter(sample.iter().map(|&row| rows.row(row)[counter])));
    let examples = Vec::from_iter(order.into_iter().map(|position| sample[position]));
    // Numbers that merely differ from row to row, in no order, are values like any others.
    let is_value = !is_in_order || names_times(name);
    if examples.len() < FEWEST_LABELS {
        return is_value;
    } else if labels.list().are_sorted(&examples) {
        return false;
    }
    let values = examples.iter().flat_map(|&row| rows.row(row)).copied().collect();
    let rows = Rows { columns: rows.columns, values };
    let targets = labels.list().regressands(&examples);
    let inputs = |unread| quick_model::inputs(columns, &rows, &ColumnUse { unread, ..ColumnUse::default() });
    is_value || quick_model::later_rows_bear_out(&inputs(Vec::new()), &inputs(vec![counter]), &targets)
}
