//! Unfamiliar rows: a value far outside its column's range, or a blank in a column that had none.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Caution;
use crate::Key;
use crate::data::{Column, ColumnKind, Rows};
use crate::onnx::Value;
use crate::ordering::OrderBy;
use crate::parallel;

/// How many stand-ins are tried for a missing cell.
pub const STAND_INS: usize = 12;
/// A value is familiar up to a margin beyond its column's range, in lengths of that range. These are the margin's
/// bounds. Within them, it is the smallest margin that few training rows would have exceeded.
const MARGINS: [f64; 2] = [0.5, 4.0];
/// Unlabeled rows may reach much further than labeled ones, but a value this many labeled ranges away is never
/// familiar.
const LABELED_MARGIN: f64 = 6.0;
/// The share of ordinary rows that may get a caution for a far value, and again for a blank.
const FALSE_CAUTIONS: f64 = 0.015;
/// A distance counts as at most this many ranges, which keeps every interval finite.
const FURTHEST: f64 = 1e12;
const MOST_NAMED: usize = 3;
/// How many rows the stand-ins are drawn from.
const SAMPLE: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct KnownColumns(pub Vec<KnownColumn>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownColumn {
    /// The least and the greatest value in training.
    range: [f64; 2],
    /// The values that get no caution.
    familiar: [f64; 2],
    /// The share of the labeled rows that lacked a value.
    pub blank_share: f64,
    /// Whether blanks were so common in training that a blank gets no caution.
    blank_is_usual: bool,
    /// Evenly spaced quantiles, in a random order, so that those of several columns form a Latin hypercube.
    pub stand_ins: [f64; STAND_INS],
}

impl KnownColumn {
    /// Half the length that distances are measured in. The familiar values span two such lengths or more.
    fn half_range(&self) -> f64 {
        (self.range[1] / 2.0 - self.range[0] / 2.0).min(self.familiar[1] / 4.0 - self.familiar[0] / 4.0)
    }
}

/// The two least and the two greatest values of a column, each with its row, and how many rows lack a value.
struct Extremes {
    least: [(f64, usize); 2],
    greatest: [(f64, usize); 2],
    blanks: usize,
}

impl Extremes {
    fn of(rows: &Rows, chosen: impl Iterator<Item = usize>) -> Vec<Self> {
        let none = |_| Self { least: [(f64::MAX, 0); 2], greatest: [(f64::MIN, 0); 2], blanks: 0 };
        let mut all = Vec::from_iter((0..rows.columns).map(none));
        for row in chosen {
            for (Self { least, greatest, blanks }, &value) in all.iter_mut().zip(rows.row(row)) {
                *blanks += usize::from(value.is_nan());
                if value < least[1].0 {
                    *least = if value < least[0].0 { [(value, row), least[0]] } else { [least[0], (value, row)] };
                }
                if value > greatest[1].0 {
                    let is_first = value > greatest[0].0;
                    *greatest = if is_first { [(value, row), greatest[0]] } else { [greatest[0], (value, row)] };
                }
            }
        }
        all
    }

    fn range(&self) -> Option<[f64; 2]> {
        Some([self.least[0].0, self.greatest[0].0]).filter(|[least, greatest]| least <= greatest)
    }

    /// The outermost rows, and the margin that each would have needed if training had not seen it.
    fn needed_margins(&self) -> [(usize, f64); 2] {
        let Self { least: [(least, low_row), (low, _)], greatest: [(greatest, high_row), (high, _)], .. } = *self;
        let margins = [(low_row, (low - least) / (greatest - low)), (high_row, (greatest - high) / (high - least))];
        margins.map(|(row, margin)| (row, if margin.is_finite() { margin } else { 0.0 }))
    }
}

impl KnownColumns {
    pub fn fit(columns: &[Column], rows: &Rows, labeled: &[usize]) -> Self {
        let all = Extremes::of(rows, 0..rows.len());
        let of_labeled = Extremes::of(rows, labeled.iter().copied());
        let allowed = (FALSE_CAUTIONS * rows.len() as f64) as usize;
        let margin = margin(all.iter().zip(columns).filter(|(_, column)| has_range(column)).map(|it| it.0), allowed);
        // Blanks get a caution in the columns with the fewest blanks, as long as no more than `allowed` rows get one.
        let mut counts = Vec::from_iter(all.iter().map(|extremes| extremes.blanks));
        counts.sort_unstable();
        let mut total = 0;
        let usual_from = counts.into_iter().find(|&count| {
            total += count;
            total > allowed
        });
        let known = |index: usize| {
            let range = all[index].range().unwrap_or_default();
            let mut familiar = widened(range, margin);
            // If all labeled rows have one value, its range says nothing about how far is far.
            if let Some(labeled) = of_labeled[index].range().filter(|[least, greatest]| least < greatest) {
                let [least, greatest] = widened(labeled, LABELED_MARGIN);
                familiar = [familiar[0].max(least), familiar[1].min(greatest)];
            }
            KnownColumn {
                range,
                familiar,
                blank_share: of_labeled[index].blanks as f64 / labeled.len().max(1) as f64,
                blank_is_usual: usual_from.is_some_and(|count| all[index].blanks >= count),
                stand_ins: stand_ins(rows, index),
            }
        };
        Self(parallel::map_indices(rows.columns, known))
    }

    /// No value of this column gets a caution or a wider interval, nor does a blank.
    pub fn accept_anything(&mut self, column: usize) {
        let known = &mut self.0[column];
        known.familiar = [f64::MIN, f64::MAX];
        known.blank_share = 1.0;
        known.blank_is_usual = true;
    }

    /// For a column of times. New rows are expected to be later, so that is no caution.
    pub fn accept_later(&mut self, column: usize) {
        self.0[column].familiar[1] = f64::MAX;
    }

    pub fn suits(&self, columns: &[Column]) -> bool {
        self.0.len() == columns.len()
    }

    /// The column in which a row lies furthest outside the familiar values, and that distance in lengths of the
    /// column's range.
    pub fn furthest(&self, columns: &[Column], row: &[f64]) -> Option<(usize, f64)> {
        let excess = |(index, (known, &value)): (usize, (&KnownColumn, &f64))| {
            let [least, greatest] = known.familiar;
            ((value < least || value > greatest) && has_range(&columns[index])).then(|| {
                // Halve the values so that differences cannot overflow.
                let beyond = (least / 2.0 - value / 2.0).max(value / 2.0 - greatest / 2.0);
                (index, (beyond / known.half_range()).min(FURTHEST))
            })
        };
        self.0.iter().zip(row).enumerate().filter_map(excess).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The distance of [`Self::furthest`] in an ONNX graph, or 0 for a row without a far value.
    pub fn export_excess<'g>(&self, columns: &[Column], cells: Value<'g>) -> Value<'g> {
        let each = |setting: fn(&KnownColumn) -> f64| cells.graph.vector(self.0.iter().map(setting));
        let beyond = (each(|it| it.familiar[0] / 2.0) - cells / 2.0).max(cells / 2.0 - each(|it| it.familiar[1] / 2.0));
        let is_far = beyond.exceeds(0.0).and(cells.graph.flags(columns.iter().map(has_range)));
        is_far.select((beyond / each(KnownColumn::half_range)).min(FURTHEST), 0.0).greatest(1)
    }

    /// Whether each row has a [`caution`](Self::caution), in an ONNX graph.
    pub fn export_cautions<'g>(&self, columns: &[Column], cells: Value<'g>) -> Value<'g> {
        let blank_is_odd = cells.graph.flags(self.0.iter().map(|known| !known.blank_is_usual));
        self.export_excess(columns, cells).exceeds(0.0).or(cells.is_nan().and(blank_is_odd).any(1))
    }

    pub fn caution(&self, columns: &[Column], row: &[f64]) -> Option<Caution> {
        if let Some((index, _)) = self.furthest(columns, row) {
            let Column { name, kind } = &columns[index];
            let range = self.0[index].range;
            let [value, least, greatest] = [row[index], range[0], range[1]].map(|value| kind.show(value));
            return Some(if (range[0]..=range[1]).contains(&row[index]) {
                Caution::new(format!("{name} is far from its values in the labeled rows"), format!(": {value}"))
            } else {
                let detail = format!(": {value}, against {least} to {greatest}");
                Caution::new(format!("{name} is far outside its training range"), detail)
            });
        }
        let mut blank = (0..row.len()).filter(|&i| row[i].is_nan() && !self.0[i].blank_is_usual).map(|i| &columns[i]);
        let first = blank.next()?;
        let cause = match first.kind {
            ColumnKind::Category(_) => "is missing, or a category that training did not see",
            ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Date { .. } => "is missing",
        };
        let others = Vec::from_iter(blank.map(|column| column.name.as_str()));
        let detail = match others.len() {
            0 => String::new(),
            1..=MOST_NAMED => format!("; also {}", others.join(", ")),
            count => format!("; also {count} other columns"),
        };
        Some(Caution::new(format!("{} {cause}", first.name), detail))
    }
}

fn has_range(column: &Column) -> bool {
    matches!(column.kind, ColumnKind::Number | ColumnKind::Date { .. })
}

/// The margin that no more than `allowed` rows would have exceeded. Wide tables and long tails need a larger one.
fn margin<'a>(columns: impl Iterator<Item = &'a Extremes>, allowed: usize) -> f64 {
    let mut needed = Vec::from_iter(columns.flat_map(Extremes::needed_margins));
    needed.order_by(|a, b| b.1.total_cmp(&a.1));
    let mut rows = std::collections::HashSet::new();
    let first_not_allowed = needed.into_iter().find(|&(row, _)| rows.insert(row) && rows.len() > allowed);
    first_not_allowed.map_or(0.0, |(_, margin)| margin).clamp(MARGINS[0], MARGINS[1])
}

/// JSON has no infinity, so the ends stay finite.
fn widened([least, greatest]: [f64; 2], margin: f64) -> [f64; 2] {
    let reach = margin * (greatest - least);
    [(least - reach).max(f64::MIN), (greatest + reach).min(f64::MAX)]
}

fn stand_ins(rows: &Rows, column: usize) -> [f64; STAND_INS] {
    let cells = (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1)).map(|row| rows.row(row)[column]);
    let mut cells = Vec::from_iter(cells.filter(|cell| !cell.is_nan()));
    cells.sort_by(f64::total_cmp);
    let quantile = |k: usize| cells.get((2 * k + 1) * cells.len() / (2 * STAND_INS)).copied().unwrap_or_default();
    let mut quantiles = std::array::from_fn(quantile);
    quantiles.shuffle(&mut Key(0).named("stand-ins").at(column).rng());
    quantiles
}
