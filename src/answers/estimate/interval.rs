//! The estimate of one quantity's mean over some examples, with its interval.

use super::survey::{Known, clusters, count_of};
use crate::algorithms::student::reach;
use crate::data::mean_and_spread;
use crate::metrics::mean_with_error;

/// What is known of one quantity among some examples.
pub(super) struct Evidence<'a> {
    pub quantity: usize,
    pub is_share: bool,
    /// How many examples there are.
    pub examples: usize,
    pub sample: &'a [&'a Known],
    /// For all of the examples, or for a random sample of them.
    pub predictions: Vec<f64>,
}

impl Evidence<'_> {
    /// Each label's held-out prediction, less the mean prediction. A label without one counts as having the mean.
    fn leads(&self) -> Vec<f64> {
        let mean = mean_and_spread(&self.predictions).0;
        let lead = |label: &&Known| Some(label.held_out.as_ref()?[self.quantity] - mean);
        self.sample.iter().map(|label| lead(label).filter(|_| self.predictions.len() > 1).unwrap_or(0.0)).collect()
    }

    fn values(&self) -> Vec<f64> {
        self.sample.iter().map(|label| label.values[self.quantity]).collect()
    }

    /// The mean and the ends of its interval, if the predictions count with this `weight`. A weight of 0 gives what the
    /// labels alone say.
    pub fn estimate(&self, weight: f64, level: f64) -> [f64; 3] {
        let count = self.sample.len() as f64;
        let corrected =
            Vec::from_iter(self.values().iter().zip(self.leads()).map(|(value, lead)| value - weight * lead));
        let clusters = clusters(self.sample);
        let (mean, mut error) = mean_with_error(&corrected, &clusters);
        if self.is_share {
            // A sample in which the model made no mistake does not show that it makes none. So count at least one.
            error = error.max(1.0 / count);
        }
        // What has been labeled or predicted is known, so only the rest of the examples adds to the error.
        let rest = |known: usize| (1.0 - known as f64 / self.examples as f64).max(0.0).sqrt();
        let of_predictions = mean_and_spread(&self.predictions).1 / (self.predictions.len().max(1) as f64).sqrt();
        let error = (error * rest(self.sample.len())).hypot(weight * of_predictions * rest(self.predictions.len()));
        let reach = reach(level, count_of(&clusters) - 1);
        if self.is_share {
            of_share(mean, error, reach, count)
        } else {
            [mean, mean - reach * error, mean + reach * error]
        }
    }
}

/// Wilson's interval, for the number of labels that would give a plain share this `error` (Korn and Graubard, 1998).
/// Unlike a symmetric interval, it holds for a rare class too.
fn of_share(mean: f64, error: f64, reach: f64, labels: f64) -> [f64; 3] {
    let share = mean.clamp(0.0, 1.0);
    // A share of 0 or 1 has no variance to compare the error with, so it counts as one label away from that.
    let moderated = share.clamp(1.0 / labels, 1.0 - 1.0 / labels);
    let pull = (reach * error).powi(2) / (moderated * (1.0 - moderated));
    let centre = share + pull / 2.0;
    let half_width = (pull * (share * (1.0 - share) + pull / 4.0)).sqrt();
    [
        share,
        ((centre - half_width) / (1.0 + pull)).clamp(0.0, share),
        ((centre + half_width) / (1.0 + pull)).clamp(share, 1.0),
    ]
}

/// The weight of the predictions that leaves the least variance (Angelopoulos, Duchi and Zrnic, 2023), so a useless
/// model costs nothing. All quantities get one weight, which keeps the shares of classes adding up to 1.
pub(super) fn best_weight(quantities: &[Evidence]) -> f64 {
    let centred = |values: Vec<f64>| {
        let mean = mean_and_spread(&values).0;
        values.into_iter().map(move |value| value - mean)
    };
    let mut covariance = 0.0;
    let mut variance = 0.0;
    for evidence in quantities {
        // Where only some examples are predicted, the mean prediction has an error of its own.
        let unpredicted = 1.0 / evidence.predictions.len().max(1) as f64 - 1.0 / evidence.examples as f64;
        for (value, lead) in centred(evidence.values()).zip(centred(evidence.leads())) {
            covariance += value * lead;
            variance += lead * lead * (1.0 + evidence.sample.len() as f64 * unpredicted);
        }
    }
    Some(covariance / variance).filter(|weight| weight.is_finite()).map_or(0.0, |weight| weight.clamp(0.0, 1.0))
}
