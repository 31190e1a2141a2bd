//! Finding an order in time: a date, a year, a counter, or the order of the file.

use nalgebra::DMatrix;

use super::likeness::{Evidence, Neighbours};
use super::names::{names_births, names_moments, names_quantities, names_times};
use super::quick_model;
use super::series::{Series, Study, distinct};
use super::sorting::{by_value, is_monotonic};
use crate::data::dataset::{ColumnKind, OrderChoice};
use crate::data::prepare::ColumnUse;
use crate::data::strings::quote;
use crate::ordering::OrderBy;

/// This many consecutive labels are neighbours.
const WINDOW: usize = 4;
/// With fewer different times, there are no later blocks to hold out.
const FEWEST_TIMES: usize = 5;
/// Seconds up to this are a time of day, which every day has again.
const DAY: f64 = 86_400.0;
/// At most this many columns are tested, since each test fits the quick model again.
const MOST_TESTED: usize = 4;

pub(crate) struct Order {
    /// What shows the order, for a message.
    pub source: String,
    /// For each example of the study, its time, or NaN. The labels come first.
    pub times: Vec<f64>,
    /// The input column that holds the times, if there is one.
    pub column: Option<usize>,
    /// Whether later labels confirm a trend along that column.
    pub has_trend: bool,
    /// Whether the order comes from a column of dates along which no drift was found.
    pub is_steady: bool,
}

/// How likely a column is to be a time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hint {
    /// The column is a date, or has the name of a time.
    Time,
    /// The only hint is that the column is monotonic, as is any column that the file was sorted by.
    InOrder,
}

impl Order {
    pub(super) fn of_file(study: &Study) -> Self {
        let times = study.examples.iter().map(|&example| example as f64).collect();
        Self { source: "the order of the file".into(), times, column: None, has_trend: false, is_steady: false }
    }

    fn of_column(study: &Study, series: &Series) -> Self {
        let source = format!("column {}", quote(&series.column.name));
        Self { source, times: series.values(&study.examples), column: series.input, has_trend: false, is_steady: false }
    }

    /// The tested labels from first to last, as positions among the tested labels.
    fn sequence(&self, study: &Study) -> Vec<usize> {
        by_value(&Vec::from_iter(study.tested.iter().map(|&label| self.times[label])))
    }

    fn is_sorted_by_target(&self, study: &Study) -> bool {
        let examples = self.sequence(study).into_iter().map(|position| study.tested_examples[position]);
        study.data.labels.list().are_sorted(&Vec::from_iter(examples))
    }

    fn windows(&self, study: &Study) -> Vec<Vec<usize>> {
        self.sequence(study).windows(WINDOW).map(Vec::from).collect()
    }

    pub(super) fn test_trend(&mut self, study: &Study) {
        let sequence = self.sequence(study);
        let inputs =
            |without_trend| study.inputs(&ColumnUse { without_trend, ..ColumnUse::default() }).select_rows(&sequence);
        let targets = study.data.labels.list().regressands(&study.tested_examples).select_rows(&sequence);
        self.has_trend =
            self.column.is_some() && quick_model::later_rows_bear_out(&inputs(None), &inputs(self.column), &targets);
    }

    /// The share of unlabeled examples that lie outside the labels' period; `None` without unlabeled examples.
    pub(super) fn share_outside(&self, study: &Study) -> Option<f64> {
        let (labeled, unlabeled) = self.times.split_at(study.labels);
        let known = distinct(labeled);
        let period = *known.first()?..=*known.last()?;
        let outside = unlabeled.iter().filter(|time| !time.is_nan() && !period.contains(time)).count();
        (!unlabeled.is_empty()).then(|| outside as f64 / unlabeled.len() as f64)
    }
}

fn hint(study: &Study, series: &Series) -> Option<Hint> {
    let name = &series.column.name;
    let values = series.values(&study.tested_examples);
    let is_date = series.column.kind.is_date();
    let is_in_order = is_monotonic(&values);
    if !(is_date || series.column.kind == ColumnKind::Number && (is_in_order || names_moments(name))) {
        return None;
    }
    let times = distinct(&values);
    if times.len() < FEWEST_TIMES || names_births(name) {
        None
    } else if is_date {
        (is_in_order || times.iter().any(|time| time.abs() > 2.0 * DAY)).then_some(Hint::Time)
    } else if names_times(name) {
        Some(Hint::Time)
    } else {
        (2 * times.len() > values.len()).then_some(Hint::InOrder)
    }
}

/// The order that the user has named.
pub fn named(study: &Study) -> Option<Order> {
    let OrderChoice::Column(name) = &study.data.clues.order else { return None };
    study.series.iter().find(|series| series.column.name == *name).map(|series| Order::of_column(study, series))
}

/// The order of the first input column of dates. Even where nothing drifts within the labels' period, a model that
/// reads a date may go astray after it.
pub fn of_dates(study: &Study) -> Option<Order> {
    let dates = study.series.iter().filter(|series| series.input.is_some() && series.column.kind.is_date());
    let mut orders = dates.filter(|series| hint(study, series).is_some()).map(|it| Order::of_column(study, it));
    let order = orders.find(|order| study.data.labels.list().are_ordered() || !order.is_sorted_by_target(study))?;
    Some(Order { is_steady: true, ..order })
}

/// The input columns of dates along which the classes come in blocks. Each class was collected at its own time, so such
/// a date tells the labels' classes, but says nothing about later examples.
pub fn dates_that_tell_classes(study: &Study) -> Vec<usize> {
    let dates = study.series.iter().filter(|series| series.column.kind.is_date());
    let times = dates.filter(|series| !study.data.labels.list().are_ordered() && hint(study, series).is_some());
    let telling = times.filter(|series| Order::of_column(study, series).is_sorted_by_target(study));
    telling.filter_map(|series| series.input).collect()
}

/// The order along which residuals drift, and the correlation between neighbours in it. `plain` are the residuals of a
/// model that reads every column. `groups` are sets of tested labels whose likeness is known already, and so is taken
/// out.
pub fn find(study: &Study, plain: &DMatrix<f64>, groups: Option<&[Vec<usize>]>) -> Option<(Order, f64)> {
    let within_groups = |mut residuals: DMatrix<f64>| {
        for set in groups.into_iter().flatten() {
            let mean = residuals.select_rows(set).row_mean();
            set.iter().for_each(|&label| residuals.set_row(label, &(residuals.row(label) - &mean)));
        }
        residuals
    };
    let mut hinted = Vec::from_iter(study.series.iter().filter_map(|series| Some((hint(study, series)?, series))));
    hinted.order_by_key(|&(hint, _)| hint);
    for &(hint, series) in hinted.iter().take(MOST_TESTED) {
        let order = Order::of_column(study, series);
        // A number may well rise with time, but classes that come in blocks cannot be held out by it.
        let may_be_sorted = hint == Hint::InOrder || !study.data.labels.list().are_ordered();
        if (may_be_sorted && order.is_sorted_by_target(study)) || names_quantities(&series.column.name) {
            continue;
        }
        let (residuals, evidence) = match hint {
            Hint::Time => {
                (study.residuals(&ColumnUse { without_trend: series.input, ..ColumnUse::default() }), Evidence::MODEST)
            }
            Hint::InOrder => (plain.clone(), Evidence::STRONG),
        };
        if let Some(correlation) = Neighbours::new(&within_groups(residuals), &order.windows(study)).alike(evidence) {
            return Some((order, correlation));
        }
    }
    // Where groups come in blocks, or the file is sorted by a column, the file's order has been tested already.
    let is_sorted_by = |series: &Series| is_monotonic(&series.values(&study.tested_examples));
    let order = Order::of_file(study);
    if groups.is_some() || hinted.iter().any(|(_, series)| is_sorted_by(series)) || order.is_sorted_by_target(study) {
        return None;
    }
    let windows = order.windows(study);
    let neighbours = Neighbours::new(plain, &windows);
    let correlation = neighbours.alike(Evidence::STRONG)?;
    // A few rare labels that were put first are no drift.
    (neighbours.weaker_half() > correlation / 5.0).then_some((order, correlation))
}
