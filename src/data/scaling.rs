//! From a table's cells to a model's inputs. Everything is done in f64, so that no column's offset or scale costs
//! precision, and is fitted on labeled and unlabeled rows alike.

use serde::{Deserialize, Serialize};

use super::{Column, ColumnKind, Rows};

/// Enough rows to place a column's quantiles; a longer table is sampled evenly.
const SAMPLE: usize = 100_000;

/// How each column becomes inputs of about unit size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling(Vec<Encoding>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    /// `(asinh((x - median) / spread) - mean) / std`: linear in the bulk, logarithmic for outliers. A missing cell
    /// counts as the median, and `flag_missing` adds an input that says so.
    Number { median: f64, spread: f64, mean: f64, std: f64, flag_missing: bool },
    /// One input per level.
    OneHot { levels: usize },
}

impl Scaling {
    /// Fits one encoding per column.
    pub fn fit(columns: &[Column], rows: &Rows) -> Self {
        let sample = || (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1));
        let encoding = |(index, column): (usize, &Column)| match &column.kind {
            ColumnKind::Category(levels) => Encoding::OneHot { levels: levels.len() },
            _ => Encoding::number(sample().map(|row| rows.row(row)[index]).collect()),
        };
        Self(columns.iter().enumerate().map(encoding).collect())
    }

    /// The number of columns that it reads.
    pub fn columns(&self) -> usize {
        self.0.len()
    }

    /// The number of inputs that it gives.
    pub fn width(&self) -> usize {
        self.0.iter().fold(0, |width, encoding| match encoding {
            Encoding::Number { flag_missing, .. } => width.saturating_add(1 + usize::from(*flag_missing)),
            Encoding::OneHot { levels } => width.saturating_add(*levels),
        })
    }

    /// Appends one row's inputs.
    pub fn apply(&self, row: &[f64], inputs: &mut Vec<f32>) {
        for (encoding, &cell) in self.0.iter().zip(row) {
            match *encoding {
                Encoding::Number { median, spread, mean, std, flag_missing } => {
                    inputs.push(((squash(cell, median, spread) - mean) / std) as f32);
                    inputs.extend(flag_missing.then(|| f32::from(cell.is_nan())));
                }
                Encoding::OneHot { levels } => inputs.extend((0..levels).map(|level| f32::from(cell == level as f64))),
            }
        }
    }
}

impl Encoding {
    fn number(cells: Vec<f64>) -> Self {
        let mut known: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
        known.sort_by(f64::total_cmp);
        let quantile = |q: f64| known.get((q * known.len().saturating_sub(1) as f64).round() as usize).copied();
        let half_range =
            |tail: f64| Some(quantile(1.0 - tail)? / 2.0 - quantile(tail)? / 2.0).filter(|&half| half > 0.0);
        // A column that is mostly one value has no central range, so look further out.
        let spread = 1.5 * [0.16, 0.025, 0.0].into_iter().find_map(half_range).unwrap_or(1.0).min(f64::MAX / 2.0);
        let median = quantile(0.5).unwrap_or(0.0);
        let (mean, std) = mean_and_std(&cells.iter().map(|&cell| squash(cell, median, spread)).collect::<Vec<_>>());
        Self::Number { median, spread, mean, std, flag_missing: known.len() < cells.len() }
    }
}

fn squash(cell: f64, median: f64, spread: f64) -> f64 {
    if cell.is_nan() { 0.0 } else { ((cell - median) / spread).clamp(-1e300, 1e300).asinh() }
}

/// The standard deviation of a constant is given as 1, so that it can always divide.
pub(crate) fn mean_and_std(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().map(|value| value / count).sum::<f64>();
    // `hypot` neither overflows nor underflows, whatever the values' unit.
    let std = values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - mean)) / count.sqrt();
    (mean, if values.iter().any(|&value| value != values[0]) && std > 0.0 { std } else { 1.0 })
}
