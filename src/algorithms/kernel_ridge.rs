//! Ridge regression for more features than examples. Like [`logistic`](super::logistic), it needs only products with the
//! examples' Gram matrix.

use super::logistic::Dual;
use super::matrix::{Matrix, centred, scale_rows};
use crate::Result;

const MOST_STEPS: usize = 30;
/// It stops once the residual has shrunk by this factor.
const TOLERANCE: f32 = 1e-3;

/// Fits `targets`, `[outputs, examples]`, by conjugate gradients for all outputs side by side. The bias is not penalised.
/// `times_gram` multiplies a matrix of that shape by the Gram matrix, which may differ from output to output.
pub fn fit(targets: &Matrix, penalty: f32, mut times_gram: impl FnMut(&Matrix) -> Result<Matrix>) -> Result<Dual> {
    let row_dots = |a: &Matrix, b: &Matrix| a.component_mul(b).column_sum().add_scalar(1e-30);
    let mut residual = centred(targets.clone());
    let enough = TOLERANCE * residual.norm();
    let mut coefficients = &residual * 0.0;
    let mut direction = residual.clone();
    for _ in 0..MOST_STEPS {
        if residual.norm() <= enough {
            break;
        }
        let product = centred(times_gram(&direction)?) + &direction * penalty;
        let old_squares = row_dots(&residual, &residual);
        let steps = old_squares.component_div(&row_dots(&direction, &product));
        coefficients += scale_rows(direction.clone(), &steps);
        residual -= scale_rows(product, &steps);
        direction = scale_rows(direction, &row_dots(&residual, &residual).component_div(&old_squares)) + &residual;
    }
    Ok(Dual { bias: targets.column_mean() - times_gram(&coefficients)?.column_mean(), coefficients })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_the_normal_equations() {
        let points = Matrix::from_fn(3, 20, |row, column| ((row * 7 + column * column) % 11) as f32 / 10.0);
        let targets = Matrix::from_fn(2, 20, |row, column| ((row + 3 * column) % 5) as f32);
        let Dual { coefficients, bias } = fit(&targets, 0.5, |rows| Ok(rows * points.transpose() * &points)).unwrap();
        let inputs = centred(points.clone());
        let inverse = (&inputs * inputs.transpose() + Matrix::identity(3, 3) * 0.5).try_inverse().unwrap();
        let weights = &targets * inputs.transpose() * inverse;
        assert!((coefficients * points.transpose() - &weights).amax() < 1e-2);
        assert!((bias - (targets.column_mean() - weights * points.column_mean())).amax() < 1e-2);
    }
}
