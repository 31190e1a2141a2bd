//! Calibration of intervals and class probabilities, from predictions on labels that were held out.

use serde::{Deserialize, Serialize};

use crate::onnx::Value;

/// The most held-out errors that a model stores. That is enough to place any quantile that an interval may ask for.
const MAX_SCORES: usize = 2000;
/// How far above its nominal coverage an interval aims, in standard errors. With 100 labels, 90% becomes 91%.
const MARGIN: f64 = 0.4;

/// Conformal prediction intervals, sized by the held-out errors measured in predicted standard deviations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    /// The part of the held-out squared error that the predicted variances did not account for. A deep kernel's
    /// variances are often far too small, and a plain network predicts none.
    added_variance: f64,
    /// Scales the standard deviations so that the held-out errors, divided by them, have a root mean square of 1.
    std_factor: f64,
    /// The held-out errors in standard deviations, ascending.
    scores: Vec<f64>,
}

impl Intervals {
    /// Fits intervals to one or more held-out errors, and to the uncalibrated variances that were predicted for them.
    pub(crate) fn fit(errors: &[f64], variances: &[f64]) -> Self {
        let added_variance = (mean_square(errors) - variances.iter().sum::<f64>() / variances.len() as f64).max(1e-12);
        Self::with_added_variance(errors, variances, added_variance)
    }

    /// Like [`Self::fit`], for variances that may exaggerate how much the errors differ. It tries more added variance,
    /// which evens them out.
    pub(crate) fn fit_evenly(errors: &[f64], variances: &[f64]) -> Self {
        let plain = Self::fit(errors, variances);
        let mean = variances.iter().sum::<f64>() / variances.len() as f64;
        let more = |share: f64| Self::with_added_variance(errors, variances, plain.added_variance + share * mean);
        let cost = |intervals: &Self| intervals.cost(errors, variances);
        [0.0, 0.1, 0.5, 3.0].map(more).into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(plain)
    }

    /// The errors' mean negative log likelihood, up to a constant. It assumes Laplace errors, so that no single outlier
    /// decides.
    pub(crate) fn cost(&self, errors: &[f64], variances: &[f64]) -> f64 {
        let stds = variances.iter().map(|&variance| self.std(variance));
        let size = errors.iter().zip(stds.clone()).map(|(error, std)| error.abs() / std).sum::<f64>();
        size.max(1e-12).ln() + stds.map(f64::ln).sum::<f64>() / errors.len() as f64
    }

    fn with_added_variance(errors: &[f64], variances: &[f64], added_variance: f64) -> Self {
        let mut scores: Vec<_> =
            errors.iter().zip(variances).map(|(e, v)| e.abs() / (v + added_variance).sqrt()).collect();
        let std_factor = mean_square(&scores).sqrt();
        scores.sort_by(f64::total_cmp);
        let kept = scores.len().min(MAX_SCORES);
        let scores = (1..=kept).map(|rank| scores[rank * (scores.len() + 1) / (kept + 1) - 1] / std_factor).collect();
        Self { added_variance, std_factor, scores }
    }

    /// The calibrated standard deviation for a raw variance.
    pub(crate) fn std(&self, variance: f64) -> f64 {
        self.std_factor * (variance + self.added_variance).sqrt()
    }

    /// [`Self::std`] in an ONNX graph.
    pub(crate) fn export_std<'g>(&self, variances: Value<'g>) -> Value<'g> {
        (variances + self.added_variance).sqrt() * self.std_factor
    }

    /// The half-width, in standard deviations, of the interval that holds the true value with probability `level`.
    pub fn reach(&self, level: f64) -> f64 {
        // A new error falls below the k-th of n old ones with probability k / (n + 1).
        let n = self.scores.len() as f64;
        let rank = level * (n + 1.0);
        let score = |rank: f64| (rank as usize).checked_sub(1).and_then(|i| self.scores.get(i)).copied().unwrap_or(0.0);
        if rank < n {
            return score(rank.floor()) + rank.fract() * (score(rank.floor() + 1.0) - score(rank.floor()));
        }
        // There are too few labels for this level, so extrapolate past the largest error with a normal tail.
        score(n) * ((1.0 - level).ln() / -(n + 1.0).ln()).sqrt()
    }

    /// Conformal intervals reach their coverage on average over all sets of labels, so they fall short for half of the
    /// sets. The result aims higher, by part of the standard error of the coverage on `independent` errors.
    pub(crate) fn with_margin(&self, independent: usize) -> Self {
        let count = self.scores.len() as f64;
        let score = |rank: usize| {
            let level = rank as f64 / (count + 1.0);
            let margin = MARGIN * (level * (1.0 - level) / independent.max(1) as f64).sqrt();
            self.reach(level + margin.min((1.0 - level) / 2.0))
        };
        Self { scores: (1..=self.scores.len()).map(score).collect(), ..self.clone() }
    }

    /// The same intervals, for targets that have been multiplied by `ratio`.
    pub(crate) fn rescaled(&self, ratio: f64) -> Self {
        Self { added_variance: self.added_variance * ratio * ratio, ..self.clone() }
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.added_variance > 0.0 && self.std_factor > 0.0 && !self.scores.is_empty()
    }
}

fn mean_square(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).max(1e-12)
}

pub(crate) fn softmax(scores: &[f64], temperature: f64) -> Vec<f64> {
    let peak = scores.iter().copied().fold(f64::MIN, f64::max);
    let weights: Vec<_> = scores.iter().map(|score| ((score - peak) / temperature).exp()).collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// A normal prior on the logarithm of a softmax temperature. Without it, a few held-out labels that all came out right
/// would make the model certain.
#[derive(Clone, Copy)]
pub(crate) struct Temperature {
    /// The prior's centre: the temperature that this kind of model tends to need.
    pub usual: f64,
    /// The prior's standard deviation.
    pub spread: f64,
}

impl Temperature {
    pub const fn near(usual: f64) -> Self {
        Self { usual, spread: 0.5 }
    }
}

/// The temperature with the lowest log loss on held-out scores, under its prior.
pub(crate) fn fit_temperature(held_out: &[(&[f64], u32)], Temperature { usual, spread }: Temperature) -> f64 {
    let cost = |log_ratio: f64| {
        let temperature = usual * log_ratio.exp();
        let losses =
            held_out.iter().map(|(scores, truth)| -softmax(scores, temperature)[*truth as usize].max(1e-300).ln());
        losses.sum::<f64>() + 0.5 * (log_ratio / spread).powi(2)
    };
    // The cost has one minimum, so search every sixth step first, and then the neighbours of the best step.
    let best = |steps: &mut dyn Iterator<Item = i32>| {
        steps
            .map(|step| (cost(f64::from(step) / 20.0), step))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |best| best.1)
    };
    let rough = best(&mut (-60..=60).step_by(6));
    usual * (f64::from(best(&mut ((rough - 5).max(-60)..=(rough + 5).min(60)))) / 20.0).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_reaches_to_the_conformal_rank_and_grows_past_the_last() {
        let errors: Vec<_> = (1..=19).map(f64::from).collect();
        let intervals = Intervals::fit(&errors, &[0.0; 19]);
        let half_width = |level| intervals.reach(level) * intervals.std(0.0);
        assert!((half_width(0.9) - 18.0).abs() < 1e-9 && (half_width(0.025) - 0.5).abs() < 1e-9);
        assert!((half_width(0.95) - 19.0).abs() < 1e-9 && half_width(0.999) > 25.0);
    }

    #[test]
    fn many_labels_find_the_true_temperature_and_none_keep_the_usual_one() {
        let scores = [3.0 * 4f64.ln(), 0.0];
        let held_out: Vec<_> = (0..5000).map(|i| (&scores[..], u32::from(i % 5 == 0))).collect();
        assert!((fit_temperature(&held_out, Temperature::near(1.0)) - 3.0).abs() < 0.1);
        assert_eq!(fit_temperature(&[], Temperature::near(2.0)), 2.0);
    }
}
