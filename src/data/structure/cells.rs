//! Groups that equal cells show: a column whose values repeat, or several that are constant together.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::grouping::{GroupKey, Grouping};
use super::likeness::Evidence;
use super::names::{names_individuals, names_quantities, names_times, names_units};
use super::series::{Series, Study, distinct};
use super::sorting::by_value;
use crate::data::columns::counter_column;
use crate::data::dataset::ColumnKind;
use crate::data::strings::{list, quote};

/// A factor with fewer levels than these, all of which recur, is an input and not a group. `FEWEST_UNITS` applies to a
/// column with a name like `site`, and `FEWEST_UNNAMED` to any other.
const FEWEST_UNITS: usize = 8;
const FEWEST_UNNAMED: usize = 13;
/// Limits on how many repeating columns are compared with each other, and on how many examples.
const MOST_COMPARED: usize = 40;
const MOST_COMPARED_EXAMPLES: usize = 1000;
/// Column B is constant with column A if, beyond chance, this share of the pairs of rows that agree in A also agree in
/// B.
const LEAST_AGREEMENT: f64 = 0.6;

/// The candidates for groups. `residuals` are those of the tested labels, from a model that reads every column.
pub fn candidates(study: &Study, residuals: &DMatrix<f64>) -> Vec<Grouping> {
    let compared = Vec::from_iter(study.tested_examples.iter().chain(&study.examples[study.labels..]).copied());
    let compared = &compared[..compared.len().min(MOST_COMPARED_EXAMPLES)];
    // Dates that repeat are an order in time.
    let undated = study.series.iter().filter(|series| !series.column.kind.is_date());
    let repeats = |series: &&Series| {
        let values = series.values(compared);
        let known = values.iter().filter(|value| !value.is_nan()).count();
        (2..=known * 9 / 10).contains(&distinct(&values).len())
    };
    let repeating = Vec::from_iter(undated.filter(repeats).copied());
    let mut all = Vec::from_iter(repeating.iter().filter_map(|series| of_names(study, series, residuals)));
    all.extend(constant_together(study, &repeating[..repeating.len().min(MOST_COMPARED)], compared));
    all.extend(replicates(study));
    all
}

fn equal_in(study: &Study, source: String, columns: &[Series], is_name: bool) -> Grouping {
    let cells = |&example: &usize| {
        let values = columns.iter().map(|series| series.value(example));
        values.map(|value| (!value.is_nan()).then(|| value.to_bits())).collect::<Option<Vec<_>>>()
    };
    let inputs = columns.iter().map(|series| series.input).collect::<Option<Vec<_>>>();
    let key = inputs.map(|columns| GroupKey { columns, is_name });
    Grouping { key, ..Grouping::by_key(source, study.examples.iter().map(cells)) }
}

/// The groups of one column, if its values seem to be names of groups.
fn of_names(study: &Study, series: &Series, residuals: &DMatrix<f64>) -> Option<Grouping> {
    let name = &series.column.name;
    let values = distinct(&series.values(&study.tested_examples));
    let is_category = matches!(series.column.kind, ColumnKind::Category(_));
    if !is_category && (values.len() < 3 || values.iter().any(|value| value.fract() != 0.0)) {
        return None;
    }
    let grouping = equal_in(study, format!("column {}", quote(name)), &[*series], true);
    let is_named = names_individuals(name) || (names_units(name) && values.len() >= FEWEST_UNITS);
    let has_new_groups = grouping.has_new_groups(study);
    let has_many = values.len() >= FEWEST_UNNAMED
        || has_new_groups
        || (has_numbered_levels(series) && values.len() >= FEWEST_UNITS);
    if is_named || (names_units(name) && has_new_groups) {
        return Some(Grouping { evidence: Evidence::MODEST, ..grouping });
    }
    let is_measured = names_quantities(name) || names_times(name);
    let acts_as_codes = || !is_measured && values.len() >= FEWEST_UNITS && acts_as_names(study, series, residuals);
    (if is_category { has_many && !is_measured } else { acts_as_codes() }).then_some(grouping)
}

/// Whether the column's categories are like `P01` and `P02`.
fn has_numbered_levels(series: &Series) -> bool {
    let ColumnKind::Category(levels) = &series.column.kind else { return false };
    let stem =
        |level: &String| Some(level.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned()).filter(|it| it != level);
    levels.first().and_then(stem).is_some_and(|first| levels.iter().all(|level| stem(level).as_ref() == Some(&first)))
}

/// Whether whole numbers act as names: they have few gaps, and the effect of each says nothing about that of the next.
/// The effect of a quantity changes smoothly.
fn acts_as_names(study: &Study, series: &Series, residuals: &DMatrix<f64>) -> bool {
    let values = series.values(&study.tested_examples);
    let order = by_value(&values);
    let levels = order.chunk_by(|&a, &b| values[a] == values[b]);
    let effects = Vec::from_iter(levels.map(|labels| residuals.select_rows(labels).row_mean()));
    let span = values[order[order.len() - 1]] - values[order[0]];
    let steps: f64 = effects.windows(2).map(|pair| (&pair[1] - &pair[0]).norm_squared()).sum();
    // For independent effects, the squared steps add up to twice the squared effects.
    span < 3.0 * effects.len() as f64 && steps > effects.iter().map(|effect| effect.norm_squared()).sum()
}

/// For each column that fixes others, as a patient's BMI fixes their age, the groups in which all those columns are
/// equal.
fn constant_together(study: &Study, repeating: &[Series], compared: &[usize]) -> Vec<Grouping> {
    let cells = Vec::from_iter(repeating.iter().map(|series| series.values(compared)));
    let equal_pairs = |a: usize, b: usize| {
        let mut counts = HashMap::<_, usize, foldhash::fast::FixedState>::default();
        let known = cells[a].iter().zip(&cells[b]).filter(|(x, y)| !x.is_nan() && !y.is_nan());
        known.for_each(|(x, y)| *counts.entry([x.to_bits(), y.to_bits()]).or_default() += 1);
        counts.values().map(|count| count * (count - 1) / 2).sum::<usize>() as f64
    };
    let own_pairs = Vec::from_iter((0..cells.len()).map(|column| equal_pairs(column, column)));
    let all_pairs = (compared.len() * compared.len().saturating_sub(1) / 2) as f64;
    let mut found = Vec::<Vec<usize>>::new();
    // Measurements that often saturate together repeat a few values, and have many others only once.
    let may_lead = |&column: &usize| (FEWEST_UNITS..compared.len() * 3 / 5).contains(&distinct(&cells[column]).len());
    for leader in (0..cells.len()).filter(may_lead) {
        let follows = |&other: &usize| {
            let agreement = equal_pairs(leader, other) / own_pairs[leader];
            let chance = own_pairs[other] / all_pairs;
            other != leader && chance < 0.6 && (agreement - chance) / (1.0 - chance) >= LEAST_AGREEMENT
        };
        if !found.iter().any(|set| set.contains(&leader)) {
            let set = Vec::from_iter([leader].into_iter().chain((0..cells.len()).filter(follows)));
            found.extend((set.len() > 1).then_some(set));
        }
    }
    let grouping = |set: Vec<usize>| {
        let columns = Vec::from_iter(set.into_iter().map(|column| repeating[column]));
        let names = Vec::from_iter(columns.iter().map(|series| &series.column.name));
        equal_in(study, format!("equal {}", list(&names)), &columns, false)
    };
    found.into_iter().map(grouping).collect()
}

/// Rows that differ only in a column that counts their repeats.
fn replicates(study: &Study) -> Option<Grouping> {
    let (columns, rows) = study.data.table()?;
    let counter = counter_column(columns, rows, study.labeled())?;
    let others = Vec::from_iter(study.series.iter().copied().filter(|it| it.input.is_some() && it.column != counter));
    let source = format!("rows that differ only in {}", quote(&counter.name));
    Some(Grouping { evidence: Evidence::MODEST, ..equal_in(study, source, &others, false) })
}
