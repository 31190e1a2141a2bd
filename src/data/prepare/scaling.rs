//! Scales a table's cells into a model's inputs. The scaling is fitted on labeled and unlabeled rows alike. It is
//! computed in f64, so that a column with a large offset, such as dates, loses no precision.

use serde::{Deserialize, Serialize};

use crate::data::columns::mean_and_std;
use crate::data::dataset::{Column, ColumnKind, Rows};

/// How many rows are used to estimate a column's quantiles. A longer table is sampled evenly.
const SAMPLE: usize = 100_000;

/// How each column becomes inputs of about unit size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling(Vec<Encoding>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    /// `(warp(x) - mean) / std`. A missing cell counts as the median, and `flag_missing` adds an input that says so.
    Number { median: f64, warp: Warp, mean: f64, std: f64, flag_missing: bool },
    /// One input per level.
    OneHot { levels: usize },
}

/// Compresses a column's tails, so that outliers do not dominate. All forms give the same result if the column is
/// shifted or scaled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Warp {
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
        const FAR: f64 = 1e30;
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
        Self::with_warps(columns, rows, Warp::fit)
    }

    /// The same, but it keeps the shape of each column.
    pub(crate) fn fit_straight(columns: &[Column], rows: &Rows) -> Self {
        Self::with_warps(columns, rows, Warp::straight)
    }

    pub(crate) fn is_straight(&self) -> bool {
        self.0.iter().any(|encoding| matches!(encoding, Encoding::Number { warp: Warp::Straight { .. }, .. }))
    }

    fn with_warps(columns: &[Column], rows: &Rows, warp: fn(&[f64], f64) -> Warp) -> Self {
        let sample = || (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1));
        let cells = |column: usize| sample().map(|row| rows.row(row)[column]).collect();
        let encoding = |(index, column): (usize, &Column)| match &column.kind {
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
        self.0.iter().fold(0, |width, encoding| match encoding {
            Encoding::Number { flag_missing, .. } => width.saturating_add(1 + usize::from(*flag_missing)),
            Encoding::OneHot { levels } => width.saturating_add(*levels),
        })
    }

    /// The inputs of the `chosen` rows, one after another.
    pub(crate) fn inputs(&self, rows: &Rows, chosen: &[usize]) -> Vec<f32> {
        let mut inputs = Vec::with_capacity(chosen.len() * self.width());
        chosen.iter().for_each(|&row| self.apply(rows.row(row), &mut inputs));
        inputs
    }

    /// Appends one row's inputs.
    fn apply(&self, row: &[f64], inputs: &mut Vec<f32>) {
        for (encoding, &cell) in self.0.iter().zip(row) {
            match *encoding {
                Encoding::Number { median, warp, mean, std, flag_missing } => {
                    inputs.push(((warp.apply(cell, median) - mean) / std) as f32);
                    inputs.extend(flag_missing.then(|| f32::from(cell.is_nan())));
                }
                Encoding::OneHot { levels } => inputs.extend((0..levels).map(|level| f32::from(cell == level as f64))),
            }
        }
    }
}

impl Encoding {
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
