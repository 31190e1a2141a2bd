//! Ridge regression on a tf-idf matrix, which is too wide to solve directly.

use nalgebra::DVector;

use super::matrix::{Matrix, minus, scale_columns, scale_rows};
use super::ridge::Affine;
use super::term_matrix::TermMatrix;
use crate::Result;

/// Added to each term's count in a class.
const SMOOTHING: f32 = 0.3;
const CONJUGATE_GRADIENT_STEPS: usize = 8;

/// Fits soft `labels`, with a weight for each text, by conjugate gradients for all classes side by side.
///
/// Each class sees the terms scaled by their naive Bayes ratios (Wang and Manning), so that a term which tells the
/// classes apart is penalised less.
pub fn fit(matrix: &TermMatrix, labels: &Matrix, weights: &DVector<f32>, penalty: f32) -> Result<Affine> {
    let mean = |per_text: &Matrix| per_text * weights / weights.sum();
    let scales = naive_bayes_ratios(&matrix.sum_by_term(&scale_columns(labels.clone(), weights))?);
    let forward = |per_term: &Matrix| matrix.sum_by_text(&per_term.component_mul(&scales));
    let backward = |per_text: Matrix| {
        let mean = mean(&per_text);
        matrix.sum_by_term(&scale_columns(minus(per_text, &mean), weights)).map(|sums| sums.component_mul(&scales))
    };
    let row_dots = |a: &Matrix, b: &Matrix| a.component_mul(b).column_sum().add_scalar(1e-30);
    let mut residual = backward(labels.clone())?;
    let mut solution = &residual * 0.0;
    let mut direction = residual.clone();
    for _ in 0..CONJUGATE_GRADIENT_STEPS {
        let product = backward(forward(&direction)?)? + &direction * penalty;
        let old_squares = row_dots(&residual, &residual);
        let steps = old_squares.component_div(&row_dots(&direction, &product));
        solution += scale_rows(direction.clone(), &steps);
        residual -= scale_rows(product, &steps);
        direction = scale_rows(direction, &row_dots(&residual, &residual).component_div(&old_squares)) + &residual;
    }
    Ok(Affine { bias: mean(labels) - mean(&forward(&solution)?), weight: solution.component_mul(&scales) })
}

/// From each term's count in each class, the size of the log ratio between its frequency in that class and in the
/// others. They are scaled to a mean square of 1 over all uses of terms.
fn naive_bayes_ratios(counts: &Matrix) -> Matrix {
    let totals = counts.row_sum();
    let mut ratios = counts.clone();
    for mut row in ratios.row_iter_mut() {
        let inside = row.add_scalar(SMOOTHING);
        let outside = (&totals - &row).map(|count| count.max(0.0) + SMOOTHING);
        let balance = outside.sum() / inside.sum();
        let sizes = inside.zip_map(&outside, |inside, outside| (balance * inside / outside).ln().abs());
        let mean_square = sizes.component_mul(&sizes).dot(&totals) / totals.sum().max(1e-12);
        row.copy_from(&(sizes / mean_square.sqrt().max(1e-6)));
    }
    ratios
}
