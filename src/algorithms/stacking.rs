//! Stacked regression (Breiman): the weights at which several predictors' errors cancel best.

use nalgebra::{DMatrix, DVector};

/// Errors beyond this many times their root mean square count less, as in Huber's loss.
const HUBER_BOUND: f64 = 1.0;
const SWEEPS: usize = 200;

/// Weights that are not negative and add up to 1. `errors` has a column for each predictor. Few examples would give
/// erratic weights, so the weights are shrunk toward the `prior`, as strongly as `prior_examples` examples would.
pub fn weights(errors: &DMatrix<f64>, prior: &DVector<f64>, prior_examples: f64) -> DVector<f64> {
    let (examples, count) = errors.shape();
    let least = errors.column_iter().map(|column| column.norm_squared()).fold(f64::MAX, f64::min).max(1e-24);
    let blended = errors * prior;
    let bound = HUBER_BOUND * blended.norm() / (examples as f64).sqrt();
    let damped = errors.map_with_location(|i, _, error| error * (bound / blended[i].abs()).min(1.0).sqrt());
    let pull = prior_examples / examples.max(1) as f64;
    let curvature = damped.tr_mul(&damped) / least + DMatrix::identity(count, count) * pull;

    // Moving weight between two predictors at a time keeps the sum at 1.
    let mut weights = prior.clone();
    for (a, b) in (0..SWEEPS).flat_map(|_| (0..count).flat_map(|a| (0..a).map(move |b| (a, b)))) {
        let slope = |i: usize| curvature.column(i).dot(&weights) - pull * prior[i];
        let bend = curvature[(a, a)] + curvature[(b, b)] - 2.0 * curvature[(a, b)];
        let moved = ((slope(b) - slope(a)) / bend.max(1e-300)).max(-weights[a]).min(weights[b]);
        weights[a] += moved;
        weights[b] -= moved;
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_that_cancel_are_combined_and_a_worse_copy_gets_nothing() {
        let errors = DMatrix::from_fn(50, 3, |i, predictor| [1.0, -3.0, 0.0][predictor] * (i as f64).sin())
            + DMatrix::from_fn(50, 3, |i, predictor| [0.1, 0.1, 2.0][predictor] * (2.0 * i as f64).cos());
        let prior = DVector::from_vec(vec![0.8, 0.1, 0.1]);
        let found = weights(&errors, &prior, 1e-6);
        assert!((found[0] - 0.75).abs() < 0.01 && found[2] == 0.0 && (found.sum() - 1.0).abs() < 1e-12, "{found}");
        assert!((weights(&errors, &prior, 1e9) - prior).norm() < 1e-4);
    }
}
