//! Scoring and widening predicted numbers.

use std::ops::Range;

use crate::data::{Censored, Labels, Numbers};
use crate::metrics::{Estimate, Metric, RegressionScorer, rounded};
use crate::model::calibration::Predictions;
use crate::model::evaluator::{Predicted, Scorer, Scores, Summary, score_lines};
use crate::model::saved::Model;

/// Where this share of the labeled rows lacked a column, the held-out errors already show what that costs.
const CALIBRATED_BLANK_SHARE: f64 = 0.25;

/// A column can move the target by about four standard deviations over its range, and may go on doing so beyond the
/// range. The added standard deviation is half of that, because a 90% interval reaches about two standard deviations.
pub const DRIFT_PER_RANGE: f64 = 2.0;

impl Predictions {
    pub(in crate::model) fn estimates_mut(&mut self) -> &mut [Estimate] {
        if let Self::Values(all) = self { all } else { &mut [] }
    }
}

impl Predicted for Numbers {
    fn metric(&self) -> Metric {
        Metric::Rmse
    }

    fn scorer<'a>(&self, model: &'a Model, level: f64) -> Box<dyn Scorer + 'a> {
        Box::new(NumberScorer { model, level, sums: RegressionScorer::default() })
    }

    fn imputes(&self, blank_share: f64) -> bool {
        blank_share < CALIBRATED_BLANK_SHARE
    }

    fn pool(&self, predictions: &mut Predictions, position: usize, guesses: &Predictions, own: Range<usize>) {
        let Estimate { mean, std, .. } = &mut predictions.estimates_mut()[position];
        let guesses = &guesses.estimates()[own];
        let norm = guesses.iter().fold(0.0, |norm: f64, guess| norm.hypot(guess.std.hypot(guess.mean - *mean)));
        *std = std.max(norm / (guesses.len() as f64).sqrt());
    }

    fn doubt(&self, model: &Model, predictions: &mut Predictions, position: usize, excess: f64) {
        let std = &mut predictions.estimates_mut()[position].std;
        *std = std.hypot(DRIFT_PER_RANGE * excess * model.label_spread());
    }
}

struct NumberScorer<'a> {
    model: &'a Model,
    level: f64,
    sums: RegressionScorer,
}

impl Scorer for NumberScorer<'_> {
    fn add(&mut self, labels: &Labels, censored: &Censored, chosen: &[usize], predictions: &Predictions) -> Option<()> {
        for (&example, &estimate) in chosen.iter().zip(predictions.estimates()) {
            let truth = censored.truth(example, labels.number(example)?, estimate.mean);
            self.sums.add(truth, estimate, self.model.interval(estimate, self.level).unwrap_or_default());
        }
        Some(())
    }

    fn finish(&self) -> (Scores, Summary) {
        let scores = self.sums.scores();
        let lines = score_lines(&[
            ("rmse", Some(scores.rmse)),
            ("mae", Some(scores.mae)),
            ("bias", Some(scores.bias)),
            ("r2", scores.r2),
            ("nll", Some(scores.nll)),
            (&format!("coverage of {}", self.level), Some(scores.coverage)),
            ("interval width", Some(scores.width)),
        ]);
        let [level, coverage] = [self.level, scores.coverage].map(|share| 100.0 * share);
        let phrase = format!("rmse {}, {level:.0}% intervals hold {coverage:.0}%", rounded(scores.rmse));
        (Scores::Regression(scores.clone()), Summary { score: scores.rmse, phrase, lines })
    }
}
