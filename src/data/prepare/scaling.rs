//! Scales a table's cells into a model's inputs. The scaling is fitted on labeled and unlabeled rows alike. It is
//! computed in f64, so that a column with a large offset, such as dates, loses no precision.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::calendar::Cycle;
use super::spectra::{SpectrumEncoding, SpectrumFilter};
use crate::data::dataset::{Column, ColumnKind, Rows, mean_and_std};
use crate::parallel;

/// How many rows are used to estimate a column's quantiles. A longer table is sampled evenly.
const SAMPLE: usize = 100_000;
const ROWS_IN_A_JOB: usize = 1024;
/// A warp clamps its ratio to this size.
pub(super) const FAR: f64 = 1e30;

/// How each column becomes inputs of about unit size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling(pub(super) Vec<Encoding>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Encoding {
    /// `(warp(x) - mean) / std`. A missing cell counts as the median, and `flag_missing` adds an input that says so.
    Number { median: f64, warp: Warp, mean: f64, std: f64, flag_missing: bool },
    /// One input per level.
    OneHot { levels: usize },
    /// A date's place in each of the `cycles`, after the date itself as a `trend`, if that is read. A trend with a
    /// `span` stays level outside it.
    Date { trend: Option<Box<Encoding>>, span: Option<[f64; 2]>, cycles: Vec<Cycle> },
    /// No input.
    Unread,
    /// A spectrum that starts at this column. Its other columns are unread.
    Spectrum(Box<SpectrumEncoding>),
}

/// How the columns are read, where that depends on which examples will be predicted.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnUse {
    /// Columns that give no input.
    pub unread: Vec<usize>,
    /// A column of times that gives only its calendar inputs.
    pub without_trend: Option<usize>,
    /// A column of dates whose trend is extrapolated past the last date. Other dates' trends stay level there, as
    /// nothing supports extrapolating them.
    pub extrapolated: Option<usize>,
    /// Whether a date gives no season, unless the dates span a whole year.
    pub needs_whole_year: bool,
    /// Whether a date is only a number.
    pub has_no_calendar: bool,
}

/// Compresses a column's tails, so that outliers do not dominate. All forms give the same result if the column is
/// shifted or scaled. Learned warps, ranks and whitening each gained under 1% for a GP.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Warp {
    /// `asinh((x - median) / spread)`: linear in the bulk, and logarithmic for outliers.
    Asinh { spread: f64 },
    /// `log(0.1 + (max(x, least) - least) / (median - least))`, for a column with a long upper tail.
    Log { least: f64 },
    /// Like `Asinh`, with a spread so wide that only wild values are compressed. It keeps a linear relation linear.
    Straight { spread: f64 },
}

impl Warp {
    /// Chooses the warp from a column's cells that are not missing, in ascending order, and their median.
    fn fit(sorted: &[f64], median: f64) -> Self {
        let (mean, std) = mean_and_std(sorted);
        let skewness = sorted.iter().map(|cell| ((cell - mean) / std).powi(3)).sum::<f64>() / sorted.len() as f64;
        if let Some(&least) = sorted.first().filter(|&&least| skewness > 1.0 && least < median) {
            return Self::Log { least };
        }
        Self::Asinh { spread: (4.0 * half_range(sorted, &[0.16, 0.025, 0.0])).min(f64::MAX) }
    }

    fn straight(sorted: &[f64], _median: f64) -> Self {
        Self::Straight { spread: (8.0 * half_range(sorted, &[0.025, 0.0])).min(f64::MAX) }
    }

    fn apply(self, cell: f64, median: f64) -> f64 {
        // Values are halved before they are subtracted, and ratios are clamped, so that extreme cells cannot overflow.
        let cell = if cell.is_nan() { median } else { cell };
        match self {
            Self::Asinh { spread } | Self::Straight { spread } => asinh(((cell - median) / spread).clamp(-FAR, FAR)),
            Self::Log { least } => {
                (0.1 + ((cell / 2.0 - least / 2.0) / (median / 2.0 - least / 2.0)).clamp(0.0, FAR)).ln()
            }
        }
    }
}

/// Half the width of the range that leaves out a share at each end. The centre of a column that is mostly one value has
/// no width, so the shares of `tails` are tried in turn.
fn half_range(sorted: &[f64], tails: &[f64]) -> f64 {
    let half = |&tail: &f64| Some(quantile(sorted, 1.0 - tail)? / 2.0 - quantile(sorted, tail)? / 2.0);
    tails.iter().filter_map(half).find(|&half| half > 0.0).unwrap_or(1.0)
}

/// A faster `f64::asinh`. It loses digits of results very near 0, which does no harm: scaled inputs are of about unit
/// size, and are rounded to f32.
fn asinh(x: f64) -> f64 {
    (x.abs() + (x * x + 1.0).sqrt()).ln().copysign(x)
}

impl Scaling {
    /// Fits one encoding per column.
    pub(crate) fn fit(columns: &[Column], rows: &Rows) -> Self {
        Self::fit_for(columns, rows, &ColumnUse::default())
    }

    /// Like [`Self::fit`], with some columns read in another way.
    pub(crate) fn fit_for(columns: &[Column], rows: &Rows, usage: &ColumnUse) -> Self {
        Self::with_warps(columns, rows, usage, Warp::fit)
    }

    /// Like [`Self::fit_for`], but keeps the shape of each column.
    pub(crate) fn fit_straight(columns: &[Column], rows: &Rows, usage: &ColumnUse) -> Self {
        Self::with_warps(columns, rows, usage, Warp::straight)
    }

    /// This scaling, with each of these `spectra` read through a `filter`.
    pub(crate) fn with_spectra(&self, rows: &Rows, spectra: &[Range<usize>], filter: SpectrumFilter) -> Self {
        let mut encodings = self.0.clone();
        for columns in spectra {
            encodings[columns.clone()].fill(Encoding::Unread);
            encodings[columns.start] = Encoding::Spectrum(SpectrumEncoding::fit(rows, columns.clone(), filter).into());
        }
        Self(encodings)
    }

    pub(crate) fn is_straight(&self) -> bool {
        self.0.iter().any(|encoding| matches!(encoding, Encoding::Number { warp: Warp::Straight { .. }, .. }))
    }

    /// Whether both scalings turn the same columns into the same inputs, whatever their statistics.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        let is_alike = |pair: (&Encoding, &Encoding)| match pair {
            (Encoding::Unread, other) | (other, Encoding::Unread) => *other == Encoding::Unread,
            // A later round has later dates, which the earlier span would cut off.
            (date @ Encoding::Date { .. }, other) | (other, date @ Encoding::Date { .. }) => date == other,
            _ => true,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_alike)
    }

    fn with_warps(columns: &[Column], rows: &Rows, usage: &ColumnUse, warp: fn(&[f64], f64) -> Warp) -> Self {
        let sample = || (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1));
        let cells = |column: usize| sample().map(|row| rows.row(row)[column]).collect();
        let encoding = |(index, column): (usize, &Column)| match &column.kind {
            _ if usage.unread.contains(&index) => Encoding::Unread,
            ColumnKind::Date { .. } if !usage.has_no_calendar => Encoding::date(cells(index), index, usage, warp),
            _ if usage.without_trend == Some(index) => Encoding::Unread,
            ColumnKind::Category(levels) => Encoding::OneHot { levels: levels.len() },
            ColumnKind::Number | ColumnKind::Boolean | ColumnKind::Date { .. } => Encoding::number(cells(index), warp),
        };
        Self(columns.iter().enumerate().map(encoding).collect())
    }

    /// The number of columns that it reads.
    pub(crate) fn columns(&self) -> usize {
        self.0.len()
    }

    /// The number of inputs that it gives.
    pub(crate) fn width(&self) -> usize {
        self.0.iter().map(Encoding::width).fold(0, usize::saturating_add)
    }

    /// How many of those inputs each column gives.
    pub(crate) fn widths(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(Encoding::width)
    }

    /// The inputs of the `chosen` rows, one after another.
    pub(crate) fn inputs(&self, rows: &Rows, chosen: &[usize]) -> Vec<f32> {
        let of_rows = |chosen: &[usize]| {
            let mut inputs = Vec::with_capacity(chosen.len() * self.width());
            for &row in chosen {
                let cells = rows.row(row);
                for (encoding, column) in self.0.iter().zip(0..cells.len()) {
                    encoding.apply(&cells[column..], &mut inputs);
                }
            }
            inputs
        };
        parallel::flat_map_chunks(chosen, ROWS_IN_A_JOB, of_rows)
    }
}

impl Encoding {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Number { flag_missing, .. } => 1 + usize::from(*flag_missing),
            Self::OneHot { levels } => *levels,
            Self::Date { trend, cycles, .. } => {
                let trend = trend.as_ref().map_or(0, |trend| trend.width());
                cycles.iter().map(|cycle| cycle.width()).fold(trend, usize::saturating_add)
            }
            Self::Unread => 0,
            Self::Spectrum(spectrum) => spectrum.width(),
        }
    }

    /// Appends the inputs of the first of these `cells`, which run to the end of their row.
    fn apply(&self, cells: &[f64], inputs: &mut Vec<f32>) {
        let cell = cells[0];
        match self {
            &Self::Number { median, warp, mean, std, flag_missing } => {
                inputs.push(((warp.apply(cell, median) - mean) / std) as f32);
                inputs.extend(flag_missing.then(|| f32::from(cell.is_nan())));
            }
            &Self::OneHot { levels } => inputs.extend((0..levels).map(|level| f32::from(cell == level as f64))),
            Self::Date { trend, span, cycles } => {
                let within = span.filter(|_| !cell.is_nan()).map_or(cell, |[first, last]| cell.max(first).min(last));
                trend.iter().for_each(|trend| trend.apply(&[within], inputs));
                cycles.iter().for_each(|cycle| cycle.apply(cell, inputs));
            }
            Self::Unread => {}
            Self::Spectrum(spectrum) => spectrum.apply(cells, inputs),
        }
    }

    fn date(cells: Vec<f64>, column: usize, usage: &ColumnUse, warp: fn(&[f64], f64) -> Warp) -> Self {
        let mut known = Vec::from_iter(cells.iter().copied().filter(|cell| !cell.is_nan()));
        known.sort_by(f64::total_cmp);
        let span = known.first().zip(known.last()).map(|(&first, &last)| [first, last]);
        Self::Date {
            trend: (usage.without_trend != Some(column)).then(|| Self::number(cells, warp).into()),
            span: span.filter(|_| usage.extrapolated != Some(column)),
            cycles: Cycle::shown_by(&known, usage.needs_whole_year),
        }
    }

    fn number(cells: Vec<f64>, warp: fn(&[f64], f64) -> Warp) -> Self {
        let mut known: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
        known.sort_by(f64::total_cmp);
        let median = quantile(&known, 0.5).unwrap_or(0.0);
        let warp = warp(&known, median);
        let (mean, std) = mean_and_std(&cells.iter().map(|&cell| warp.apply(cell, median)).collect::<Vec<_>>());
        Self::Number { median, warp, mean, std, flag_missing: known.len() < cells.len() }
    }
}

fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    sorted.get((share * sorted.len().saturating_sub(1) as f64).round() as usize).copied()
}
