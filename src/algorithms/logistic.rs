//! Multinomial logistic regression, for more features than examples.
//!
//! Its weights are a weighted sum of the examples, so it needs only products with their Gram matrix.

use nalgebra::DVector;

use super::matrix::{Matrix, centred, minus, scale_columns};
use super::soft_labels::softmax;
use crate::Result;

const STEPS: usize = 25;
const MOST_HALVINGS: usize = 8;
/// A class's bias is this times the log of its share of the labels, and is not fitted. A few examples are easily told
/// apart, so a fitted bias would just count them, and would then outweigh the weak evidence in a new example.
const PRIOR_POWER: f32 = 0.25;

/// A score is the sum over the training examples of `coefficients` times the dot product with that example, plus
/// `bias`.
pub struct Dual {
    /// `[classes, examples]`.
    pub coefficients: Matrix,
    pub bias: DVector<f32>,
}

/// Fits `one_hot` labels, `[classes, examples]`, by nonlinear conjugate gradients. All classes weigh the same, and the
/// features are centred. `times_gram` multiplies a matrix of that shape by the examples' Gram matrix.
pub fn fit(one_hot: &Matrix, penalty: f32, mut times_gram: impl FnMut(&Matrix) -> Result<Matrix>) -> Result<Dual> {
    let shares = one_hot.column_mean().map(|share| share.max(0.1 / one_hot.ncols() as f32));
    let weights = one_hot.tr_mul(&shares.map(f32::recip));
    let weights = &weights / weights.mean();
    let prior = shares.map(|share| PRIOR_POWER * share.ln());
    let probabilities = |scores: &Matrix| softmax(&minus(scores.clone(), &-&prior), 1.0);
    let loss = |coefficients: &Matrix, scores: &Matrix, probabilities: &Matrix| {
        let of_labels = probabilities.component_mul(one_hot).row_sum_tr();
        0.5 * penalty * coefficients.dot(scores) - of_labels.map(f32::ln).dot(&weights)
    };

    // Each vector of coefficients is kept beside its scores, which are its product with the centred Gram matrix.
    let zeros = one_hot * 0.0;
    let mut coefficients = zeros.clone();
    let mut scores = zeros.clone();
    let mut guesses = probabilities(&zeros);
    let mut direction = zeros.clone();
    let mut direction_scores = zeros.clone();
    let mut last_gradient = zeros;
    let mut last_square = f32::INFINITY;
    for _ in 0..STEPS {
        let gradient = scale_columns(&guesses - one_hot, &weights) + &coefficients * penalty;
        let gradient_scores = centred(times_gram(&centred(gradient.clone()))?);
        let square = gradient.dot(&gradient_scores);
        // Polak and Ribière's rule.
        let momentum = ((square - last_gradient.dot(&gradient_scores)) / last_square).max(0.0);
        direction = direction * momentum - &gradient;
        direction_scores = direction_scores * momentum - gradient_scores;

        // Newton's step along that direction, halved until the loss falls.
        let weighted = guesses.component_mul(&direction_scores);
        let variances =
            weighted.component_mul(&direction_scores).row_sum_tr() - weighted.row_sum_tr().map(|mean| mean * mean);
        let curvature = variances.dot(&weights) + penalty * direction.dot(&direction_scores);
        let newton = -gradient.dot(&direction_scores) / curvature;
        let before = loss(&coefficients, &scores, &guesses);
        let mut moved = (0..MOST_HALVINGS).map(|halvings| {
            let step = newton / (1 << halvings) as f32;
            let scores = &scores + &direction_scores * step;
            (&coefficients + &direction * step, probabilities(&scores), scores)
        });
        let Some(better) = moved.find(|(coefficients, guesses, scores)| loss(coefficients, scores, guesses) < before)
        else {
            break;
        };
        (coefficients, guesses, scores) = better;
        (last_gradient, last_square) = (gradient, square);
    }
    let coefficients = centred(coefficients);
    Ok(Dual { bias: prior - times_gram(&coefficients)?.column_mean(), coefficients })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn the_gradient_vanishes_at_its_result_and_equal_examples_give_the_prior() -> Result<()> {
        let noise = |axis, i| (Key(2).at(axis).at(i).0 % 100) as f32 / 100.0;
        let features = Matrix::from_fn(5, 30, |axis, i| noise(axis, i) + 0.5 * f32::from(axis == i % 3));
        let (one_hot, gram) =
            (Matrix::from_fn(3, 30, |class, i| f32::from(class == i % 3)), features.tr_mul(&features));
        let Dual { coefficients, bias } = fit(&one_hot, 0.1, |rows| Ok(rows * &gram))?;
        let errors = softmax(&minus(&coefficients * &gram, &-bias), 1.0) - &one_hot;
        assert!(((errors + coefficients * 0.1) * centred(features).transpose()).norm() < 0.01);

        let Dual { coefficients, bias } = fit(&one_hot, 0.1, |rows| Ok(rows * Matrix::repeat(30, 30, 1.0)))?;
        assert!(coefficients.iter().all(|value| value.is_finite()) && bias.max() - bias.min() < 1e-4);
        Ok(())
    }
}
