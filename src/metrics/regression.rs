//! Scores for predicted numbers.

use serde::Serialize;

use crate::data::SplitKind;

/// A predicted number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The prediction.
    pub mean: f64,
    /// The expected size of its error, noise included.
    pub std: f64,
    /// The split that calibrated it, if that is not the model's leading one.
    pub(crate) split: Option<SplitKind>,
}

impl Estimate {
    pub(crate) fn new(mean: f64, std: f64) -> Self {
        Self { mean, std, split: None }
    }
}

/// How predictions compare with true values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegressionScores {
    /// Root mean squared error.
    pub rmse: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// The mean of the predictions less the mean of the truths.
    pub bias: f64,
    /// The share of the truths' variance that is explained; `None` if they are all equal.
    pub r2: Option<f64>,
    /// Mean negative log density of a normal distribution with the predicted mean and `std`.
    pub nll: f64,
    /// The share of truths inside their interval.
    pub coverage: f64,
    /// The intervals' mean width.
    pub width: f64,
}

/// Scores a stream of predictions.
#[derive(Clone, Debug, Default)]
pub struct RegressionScorer {
    count: f64,
    truth_mean: f64,
    /// This and `error_norm` are Euclidean norms, because sums of squares could overflow or underflow in the target's
    /// unit.
    truth_norm: f64,
    error_norm: f64,
    absolute_error: f64,
    signed_error: f64,
    nll: f64,
    covered: f64,
    width: f64,
}

impl RegressionScorer {
    /// Adds one prediction, with its interval's lower and upper end.
    pub fn add(&mut self, truth: f64, estimate: Estimate, [lower, upper]: [f64; 2]) {
        let error = truth - estimate.mean;
        // Welford's update of the mean and the spread of the true values.
        let deviation = truth - self.truth_mean;
        self.count += 1.0;
        self.truth_mean += deviation / self.count;
        self.truth_norm = self.truth_norm.hypot(deviation * (1.0 - 1.0 / self.count).sqrt());
        self.error_norm = self.error_norm.hypot(error);
        self.absolute_error += error.abs();
        self.signed_error -= error;
        self.nll += 0.5 * ((error / estimate.std).powi(2) + std::f64::consts::TAU.ln()) + estimate.std.ln();
        self.covered += f64::from((lower..=upper).contains(&truth));
        self.width += upper - lower;
    }

    /// The scores so far.
    pub fn scores(&self) -> RegressionScores {
        RegressionScores {
            rmse: self.error_norm / self.count.sqrt(),
            mae: self.absolute_error / self.count,
            bias: self.signed_error / self.count,
            r2: (self.truth_norm > 0.0).then(|| 1.0 - (self.error_norm / self.truth_norm).powi(2)),
            nll: self.nll / self.count,
            coverage: self.covered / self.count,
            width: self.width / self.count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_worked_example() {
        let mut scorer = RegressionScorer::default();
        for (truth, mean) in [(1.0, 2.0), (3.0, 3.0), (8.0, 5.0)] {
            scorer.add(truth, Estimate::new(mean, 2.0), [mean - 1.0, mean + 1.0]);
        }
        let s = scorer.scores();
        let nll = 10.0 / 24.0 + (8.0 * std::f64::consts::PI).ln() / 2.0;
        let expected = [(10.0f64 / 3.0).sqrt(), 4.0 / 3.0, 1.0 - 10.0 / 26.0, nll, 2.0 / 3.0, 2.0];
        assert!((s.bias + 2.0 / 3.0).abs() < 1e-12);
        for (got, expected) in [s.rmse, s.mae, s.r2.unwrap(), s.nll, s.coverage, s.width].into_iter().zip(expected) {
            assert!((got - expected).abs() < 1e-12, "{got} is not {expected}");
        }
    }
}
