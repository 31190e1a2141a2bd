//! Detects a batch of rows that has shifted as a whole, as spectra from a second instrument do.
//!
//! Each such row may lie inside every column's range, and so get no caution. But their mean shows it, above all along a
//! direction in which the training rows hardly varied.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::Key;
use crate::data::{Column, ColumnKind, Rows, mean_and_std};

const FEWEST_ROWS: usize = 20;
const MOST_ROWS: usize = 600;
const MOST_COLUMNS: usize = 4096;
const COMPONENTS: usize = 8;
/// A standardised cell counts as at most this large, so that a few wild rows do not move the mean.
const FURTHEST: f64 = 5.0;
/// A floor on the variance along any direction. Where columns add up to a constant, rounding alone would look like a
/// shift.
const LEAST_VARIANCE: f64 = 1e-3;
/// A batch has shifted if its mean is off by more than both `LEAST_SHIFT` standard deviations and `STANDARD_ERRORS`
/// standard errors.
const LEAST_SHIFT: f64 = 0.5;
const STANDARD_ERRORS: f64 = 4.5;

/// How the training rows vary in their columns of numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownSpread {
    /// The position, mean and standard deviation of each numeric column.
    columns: Vec<(usize, f64, f64)>,
    /// The principal directions of the standardised rows, each with its variance.
    components: Vec<(Vec<f32>, f64)>,
    /// A row's mean squared distance from the space that the components span.
    remainder: f64,
    /// How many of the rows are independent of each other.
    independent: usize,
}

/// The sums of a batch's standardised rows.
#[derive(Default)]
pub(crate) struct BatchSums {
    rows: usize,
    sums: Vec<f64>,
}

impl KnownSpread {
    /// `None` for too few rows, or without a column of numbers that `is_judged`.
    pub fn fit(columns: &[Column], rows: &Rows, is_judged: impl Fn(usize) -> bool, independent: usize) -> Option<Self> {
        let mut rng = Key(0).named("spread").rng();
        let sample = Vec::from_iter(Vec::from_iter(0..rows.len()).sample(&mut rng, MOST_ROWS).copied());
        let numbers = (0..columns.len()).filter(|&index| columns[index].kind == ColumnKind::Number && is_judged(index));
        let statistics = |index: usize| {
            let cells = sample.iter().map(|&row| rows.row(row)[index]).filter(|cell| !cell.is_nan());
            let (mean, std) = mean_and_std(&Vec::from_iter(cells));
            (index, mean, std)
        };
        let columns = Vec::from_iter(numbers.take(MOST_COLUMNS).map(statistics).filter(|it| it.2.is_finite()));
        if columns.is_empty() || sample.len() < FEWEST_ROWS {
            return None;
        }
        let mut known =
            Self { columns, components: Vec::new(), remainder: 0.0, independent: independent.min(sample.len()) };
        let width = known.columns.len();
        // Components fit their own rows better than new ones, so half the sample fits them and the other half measures
        // them.
        let [fitted, others] = [0, 1].map(|half| {
            let cells = sample.iter().skip(half).step_by(2).flat_map(|&row| known.standardised(rows.row(row)));
            let cells = Vec::from_iter(cells);
            DMatrix::from_vec(width, cells.len() / width, cells)
        });
        let mut directions = DMatrix::from_fn(width, COMPONENTS.min(width), |_, _| rng.random_range(-1.0..1.0));
        for _ in 0..4 {
            directions = (&fitted * (fitted.transpose() * directions)).qr().q();
        }
        let mean_square = |values: DMatrix<f64>| values.norm_squared() / values.ncols() as f64;
        let component = |index: usize| {
            let direction = directions.columns(index, 1).transpose();
            let variance = mean_square(&direction * &fitted).max(mean_square(&direction * &others));
            (direction.iter().map(|&value| value as f32).collect(), variance)
        };
        known.components = (0..directions.ncols()).map(component).collect();
        known.remainder = mean_square(&others - &directions * (directions.transpose() * &others));
        Some(known)
    }

    /// Validates a spread that was read from a file, for a model with this number of `columns`.
    pub fn suits(&self, columns: usize) -> bool {
        let are_whole = self.components.iter().all(|(direction, _)| direction.len() == self.columns.len());
        are_whole && self.columns.iter().all(|&(index, ..)| index < columns)
    }

    /// A missing cell counts as the mean.
    fn standardised(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        let standardised = self.columns.iter().map(|&(index, mean, std)| (row[index] - mean) / std);
        standardised.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-FURTHEST, FURTHEST) })
    }

    pub fn add(&self, batch: &mut BatchSums, row: &[f64]) {
        batch.rows += 1;
        batch.sums.resize(self.columns.len(), 0.0);
        batch.sums.iter_mut().zip(self.standardised(row)).for_each(|(sum, value)| *sum += value);
    }

    /// How a batch has shifted, as the end of a sentence. `None` if it has not.
    pub fn shift(&self, columns: &[Column], batch: &BatchSums) -> Option<String> {
        let standard_error = (1.0 / batch.rows as f64 + 1.0 / self.independent as f64).sqrt();
        let is_clear = |shift: f64| {
            batch.rows >= FEWEST_ROWS / 2 && shift.abs() > LEAST_SHIFT.max(STANDARD_ERRORS * standard_error)
        };
        let mean = DVector::from_column_slice(&batch.sums) / batch.rows as f64;
        let (furthest, shift) = mean.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        if is_clear(*shift) {
            let name = &columns[self.columns[furthest].0].name;
            let side = if *shift > 0.0 { "higher" } else { "lower" };
            return Some(format!("on average, {name} is {:.1} standard deviations {side}", shift.abs()));
        }
        let mut rest = mean.clone();
        let mut largest = 0.0f64;
        for (direction, variance) in &self.components {
            let direction = DVector::from_iterator(mean.len(), direction.iter().map(|&value| f64::from(value)));
            let along = direction.dot(&mean);
            largest = largest.max(along.abs() / variance.max(LEAST_VARIANCE).sqrt());
            rest -= along * direction;
        }
        largest = largest.max(rest.norm() / self.remainder.max(LEAST_VARIANCE).sqrt());
        is_clear(largest)
            .then(|| format!("a combination of their columns has moved by {largest:.1} standard deviations"))
    }
}
