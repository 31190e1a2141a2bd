//! Ridge regression with leave-one-out residuals in closed form. It takes milliseconds, and is too simple to memorise.

use nalgebra::DMatrix;

use crate::Key;
use crate::data::dataset::{Column, Rows};
use crate::data::prepare::{ColumnUse, Scaling};

/// With many labels, the model sees `MOST_RUNS` runs of `RUN_LEN` consecutive labels, so that neighbours stay
/// neighbours.
const MOST_RUNS: usize = 30;
const RUN_LEN: usize = 100;
/// Further inputs are folded onto the first this many, with random signs (feature hashing).
const MOST_INPUTS: usize = 96;

/// With this many labels for each input, the model also reads the inputs' squares.
const LABELS_PER_CURVED_INPUT: usize = 8;
/// The penalties that are tried. Each is multiplied by the number of labels.
const PENALTIES: [f64; 6] = [1e-4, 1e-3, 1e-2, 0.1, 1.0, 30.0];
/// An input is useful if it takes this share off the squared error.
const LEAST_GAIN: f64 = 0.25;

/// The positions, among this many `labels`, of the labels that the model sees.
pub fn sample(labels: usize) -> Vec<usize> {
    if labels <= MOST_RUNS * RUN_LEN {
        return (0..labels).collect();
    }
    let starts = (0..MOST_RUNS).map(|run| run * (labels - RUN_LEN) / (MOST_RUNS - 1));
    starts.flat_map(|start| start..start + RUN_LEN).collect()
}

/// A row of inputs for each of the `rows`.
pub fn inputs(columns: &[Column], rows: &Rows, usage: &ColumnUse) -> DMatrix<f64> {
    let scaling = Scaling::fit_for(columns, rows, usage);
    let mut folded = DMatrix::zeros(rows.len(), scaling.width().min(MOST_INPUTS));
    let sign = |input: usize| if input < MOST_INPUTS || Key(0).at(input).0 & 1 == 0 { 1.0 } else { -1.0 };
    for row in 0..rows.len() {
        for (input, value) in scaling.inputs(rows, &[row]).into_iter().enumerate() {
            folded[(row, input % MOST_INPUTS)] += sign(input) * f64::from(value);
        }
    }
    folded
}

/// The `inputs` and their squares, where there are enough labels. A bend that a line misses would look like structure.
pub fn with_squares(inputs: DMatrix<f64>) -> DMatrix<f64> {
    let (labels, width) = inputs.shape();
    if labels < LABELS_PER_CURVED_INPUT * width {
        return inputs;
    }
    let input =
        |row, column| if column < width { inputs[(row, column)] } else { inputs[(row, column - width)].powi(2) / 2.0 };
    DMatrix::from_fn(labels, 2 * width, input)
}

pub fn centred(values: &DMatrix<f64>) -> DMatrix<f64> {
    let means = values.row_mean();
    values.map_with_location(|_, column, value| value - means[column])
}

/// Each label's residual from a fit to all others, under the penalty that makes those residuals smallest.
pub fn residuals(inputs: &DMatrix<f64>, targets: &DMatrix<f64>) -> DMatrix<f64> {
    let inputs = centred(inputs);
    let targets = centred(targets);
    let labels = targets.nrows() as f64;
    if inputs.ncols() == 0 {
        return targets;
    }
    let eigen = (inputs.transpose() * &inputs).symmetric_eigen();
    let components = inputs * eigen.eigenvectors;
    let moments = components.transpose() * &targets;
    let under = |penalty: f64| {
        let shrunk =
            components.map_with_location(|_, k, value| value / (eigen.eigenvalues[k].max(0.0) + penalty * labels));
        let leverages = shrunk.component_mul(&components).column_sum();
        let fitted = &targets - shrunk * &moments;
        fitted.map_with_location(|row, _, residual| residual / (1.0 - leverages[row] - 1.0 / labels).max(1e-6))
    };
    PENALTIES.map(under).into_iter().min_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or(targets)
}

/// Whether rows in time order are predicted clearly better from earlier ones `with` an input than `without` it.
pub fn later_rows_bear_out(with: &DMatrix<f64>, without: &DMatrix<f64>, targets: &DMatrix<f64>) -> bool {
    let block = |sixth: usize| sixth * targets.nrows() / 6..(sixth + 1) * targets.nrows() / 6;
    let error = |inputs| (2..6).map(|sixth| later_residuals(inputs, targets, block(sixth)).norm_squared()).sum::<f64>();
    error(with) < (1.0 - LEAST_GAIN) * error(without)
}

/// The residuals of the `later` rows, from a fit to all rows before them.
fn later_residuals(inputs: &DMatrix<f64>, targets: &DMatrix<f64>, later: std::ops::Range<usize>) -> DMatrix<f64> {
    let from_earlier_mean = |all: &DMatrix<f64>| {
        let means = all.rows(0, later.start).row_mean();
        all.map_with_location(|_, column, value| value - means[column])
    };
    let inputs = from_earlier_mean(inputs);
    let targets = from_earlier_mean(targets);
    let known = inputs.rows(0, later.start);
    let width = inputs.ncols();
    let system = known.transpose() * known + DMatrix::identity(width, width);
    let moments = known.transpose() * targets.rows(0, later.start);
    let weights = system.cholesky().map_or(0.0 * &moments, |factor| factor.solve(&moments));
    targets.rows(later.start, later.len()) - inputs.rows(later.start, later.len()) * weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_predicted_and_noise_is_not_memorised() {
        let draw = |row: usize, column: usize| (Key(1).at(row).at(column).0 % 1000) as f64 / 290.0 - 1.7;
        let inputs = DMatrix::from_fn(40, 30, draw);
        let line = DMatrix::from_fn(40, 1, |row, _| 2.0 * draw(row, 0) - draw(row, 1) + 5.0);
        let noise = DMatrix::from_fn(40, 1, |row, _| draw(row, 99));
        assert!(residuals(&inputs, &line).norm() < 0.05 * centred(&line).norm());
        assert!(residuals(&inputs, &noise).norm() > 0.85 * centred(&noise).norm());
        assert!(later_residuals(&inputs.columns(0, 2).into(), &line, 30..40).amax() < 0.4);
    }
}
