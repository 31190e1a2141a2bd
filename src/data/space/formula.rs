//! A simple formula that gives one quantity from a table's columns, as prices give a mixture's cost.

use nalgebra::{DMatrix, DVector};

use crate::data::dataset::{Column, ColumnKind, Rows, mean_and_std};

const MOST_ROWS: usize = 400;
const MOST_TERMS: usize = 70;
const FEWEST_ROWS_PER_TERM: f64 = 1.5;
/// Enough to solve for columns that add up to a total, and too little to move a prediction.
const RIDGE: f64 = 1e-10;
/// A row with more leverage alone decides some term, as the only row of a level does, so no other row can predict it.
const MOST_LEVERAGE: f64 = 0.999;

/// The kinds of formula, from the simplest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    Linear,
    /// Products and ratios, which are linear in the logarithms.
    Power,
    Quadratic,
}

impl Law {
    pub const ALL: [Self; 3] = [Self::Linear, Self::Power, Self::Quadratic];
}

/// One number that is read from a row.
#[derive(Clone, Copy)]
enum Term {
    Plain(usize),
    Logarithm(usize),
    Level(usize, f64),
}

impl Term {
    fn of(self, row: &[f64]) -> f64 {
        match self {
            Self::Plain(column) => row[column],
            Self::Logarithm(column) => row[column].max(f64::MIN_POSITIVE).ln(),
            Self::Level(column, level) => f64::from(row[column] == level),
        }
    }
}

/// The terms that a law weighs, each with its mean and standard deviation.
#[derive(Clone)]
struct Basis {
    law: Law,
    terms: Vec<(Term, [f64; 2])>,
}

impl Basis {
    fn new(law: Law, columns: &[Column], inputs: &[usize], rows: &[&[f64]]) -> Self {
        let of_column = |&column: &usize| match &columns[column].kind {
            ColumnKind::Category(levels) => (1..levels.len()).map(|level| Term::Level(column, level as f64)).collect(),
            _ if law == Law::Power && rows.iter().all(|row| row[column] > 0.0) => vec![Term::Logarithm(column)],
            _ => vec![Term::Plain(column)],
        };
        let standardised = |term: Term| {
            let values = Vec::from_iter(rows.iter().map(|row| term.of(row)));
            values.iter().any(|&value| value != values[0]).then(|| (term, mean_and_std(&values).into()))
        };
        Self { law, terms: inputs.iter().flat_map(of_column).filter_map(standardised).take(MOST_TERMS).collect() }
    }

    /// A constant, the terms, and for a quadratic their products. A missing cell has its column's mean.
    fn at(&self, row: &[f64]) -> DVector<f64> {
        let standardised = self.terms.iter().map(|(term, [mean, std])| (term.of(row) - mean) / std);
        let plain = Vec::from_iter(standardised.map(|value| if value.is_nan() { 0.0 } else { value }));
        let multiplied = if self.law == Law::Quadratic { &plain[..] } else { &[] };
        let products = multiplied.iter().enumerate().flat_map(|(i, a)| multiplied[..=i].iter().map(move |b| a * b));
        Vec::from_iter([1.0].into_iter().chain(plain.iter().copied()).chain(products)).into()
    }
}

/// A least-squares fit, judged by how it predicts each row from the other rows.
#[derive(Clone)]
pub struct Formula {
    basis: Basis,
    weights: DVector<f64>,
    inverse_gram: DMatrix<f64>,
    /// The size of a leave-one-out error, on the scale of the fit.
    noise: f64,
    /// The size of a leave-one-out error, as a share of the values' standard deviation.
    pub error: f64,
    pub rows_per_term: f64,
}

impl Formula {
    /// The formula for the `values`, of which there is one for each row and NaN where it is unknown. It reads those of
    /// the `inputs` that are seldom blank. `None` if the law does not apply, or the rows are too few to test it.
    pub fn fit(law: Law, (columns, rows): (&[Column], &Rows), inputs: &[usize], values: &[f64]) -> Option<Self> {
        let mut known = Vec::from_iter((0..rows.len()).filter(|&i| !values[i].is_nan()));
        known = known.iter().copied().step_by(known.len().div_ceil(MOST_ROWS).max(1)).collect();
        let blanks = |column: usize| known.iter().filter(|&&i| rows.row(i)[column].is_nan()).count();
        let inputs = Vec::from_iter(inputs.iter().copied().filter(|&column| 10 * blanks(column) <= known.len()));
        known.retain(|&i| inputs.iter().all(|&column| !rows.row(i)[column].is_nan()));
        let values = Vec::from_iter(known.iter().map(|&i| values[i]));
        if values.iter().all(|&it| it == values[0]) || (law == Law::Power && values.iter().any(|&it| it <= 0.0)) {
            return None;
        }
        let rows = Vec::from_iter(known.iter().map(|&i| rows.row(i)));
        let basis = Basis::new(law, columns, &inputs, &rows);
        let width = basis.at(rows[0]).len();
        let rows_per_term = rows.len() as f64 / width as f64;
        if width > MOST_TERMS || rows_per_term < FEWEST_ROWS_PER_TERM || rows.len() < width + 3 {
            return None;
        }
        let design = DMatrix::from_columns(&Vec::from_iter(rows.iter().map(|row| basis.at(row))));
        let ridge = DMatrix::identity(width, width) * RIDGE * rows.len() as f64;
        let factor = (&design * design.transpose() + ridge).cholesky()?;
        let scaled =
            DVector::from_column_slice(&values).map(|value| if law == Law::Power { value.ln() } else { value });
        let weights = factor.solve(&(&design * &scaled));
        let leverages = factor.solve(&design).component_mul(&design).row_sum();
        let residuals = &scaled - design.tr_mul(&weights);
        let tested = Vec::from_iter((0..rows.len()).filter(|&i| leverages[i] < MOST_LEVERAGE));
        let size = |error: &dyn Fn(usize) -> f64| {
            (tested.iter().map(|&i| error(i).powi(2)).sum::<f64>() / tested.len() as f64).sqrt()
        };
        let left_out = |i: usize| residuals[i] / (1.0 - leverages[i]);
        let noise = size(&left_out).max(1e-9 * scaled.variance().sqrt());
        let unscaled = if law == Law::Power { size(&|i| values[i] * (-left_out(i)).exp_m1()) } else { noise };
        let error = unscaled / mean_and_std(&values).1;
        error.is_finite().then(|| Self { basis, weights, inverse_gram: factor.inverse(), noise, error, rows_per_term })
    }

    /// The formula of the simplest law that no other clearly beats.
    pub fn best(table: (&[Column], &Rows), inputs: &[usize], values: &[f64]) -> Option<Self> {
        let all = Law::ALL.into_iter().filter_map(|law| Self::fit(law, table, inputs, values));
        all.reduce(|simpler, next| if next.error < 0.8 * simpler.error { next } else { simpler })
    }

    /// The row's value, and the standard deviation of its error, which grows with the distance from the known rows.
    pub fn predict(&self, row: &[f64]) -> [f64; 2] {
        let terms = self.basis.at(row);
        let mean = self.weights.dot(&terms);
        let std = self.noise * (1.0 + terms.dot(&(&self.inverse_gram * &terms)).max(0.0)).sqrt();
        let unscaled = mean.clamp(-300.0, 300.0).exp();
        if self.basis.law == Law::Power { [unscaled, unscaled * std] } else { [mean, std] }
    }

    /// Whether it adds several columns up, and subtracts none that matters.
    pub(super) fn is_a_total(&self) -> bool {
        let weights = self.weights.rows(1, self.weights.len() - 1);
        let telling = Vec::from_iter(weights.iter().filter(|weight| weight.abs() > 0.05 * weights.amax()));
        self.basis.law == Law::Linear && telling.len() > 1 && telling.iter().all(|&&weight| weight > 0.0)
    }
}
