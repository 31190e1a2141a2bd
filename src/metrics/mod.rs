//! Scores and calibration, on the host.

mod calibration;
mod classification;
mod label_noise;
mod metric;
mod regression;
mod tag_calibration;
mod tags;

pub(crate) use calibration::{Intervals, Temperature, fit_temperature, softmax};
pub use classification::{ClassScores, ClassificationScores};
pub(crate) use classification::{ClassificationScorer, ranked, uncertainty};
pub(crate) use label_noise::Surprise;
pub use metric::Metric;
pub(crate) use regression::RegressionScorer;
pub use regression::{Estimate, RegressionScores};
pub(crate) use tag_calibration::{ScoredTags, TagCalibration, fit_logits};
pub use tags::TagScores;
pub(crate) use tags::{TagCounts, TagScorer, chance_of_all_tags, constant_f1, tags_from};

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::SplitKind;

/// How well a recipe did on labels that it had held out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The metric of the scores.
    pub metric: Metric,
    /// The score.
    pub score: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The score of always predicting the mean, the commonest class or the commonest tags, on the same labels.
    pub baseline: f64,
    /// How many labels were scored.
    pub n: usize,
    /// How they were held out, and so which examples the score is for.
    pub split: SplitKind,
    /// What defines the groups or the order, such as a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split_by: Option<String>,
    /// Where the data has groups or an order: the scores for the other kinds of example.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_splits: Vec<SplitScore>,
    /// Where labels were left out as mistyped: the score with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score_with_left_out: Option<f64>,
    /// If the classes have other shares in the data than among the labels: the data's shares. All scores here are
    /// weighted by them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_shares: Option<BTreeMap<String, f64>>,
    /// For classes: the mean recall of the classes that were scored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balanced_accuracy: Option<f64>,
    /// For classes: the balanced accuracy of any constant, which is 1 over the number of classes that were scored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_balanced_accuracy: Option<f64>,
    /// For classes: the mean negative log probability of the true class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nll: Option<f64>,
    /// For classes: the `nll` of always predicting the classes' shares.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_nll: Option<f64>,
    /// For a table: how the usual baselines did on the same folds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<Baseline>,
}

/// How a random forest or a linear model did on the folds of a [`HeldOut`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Baseline {
    /// `forest` or `linear`.
    pub method: String,
    /// Its score, by the same metric.
    pub score: f64,
    /// The standard error of the difference between the model's score and this one.
    pub standard_error_of_gap: f64,
}

/// The score under another way to hold labels out than that of a [`HeldOut`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitScore {
    /// How they were held out.
    pub split: SplitKind,
    /// The score, by the same metric.
    pub score: f64,
    /// Its standard error.
    pub standard_error: f64,
}

impl HeldOut {
    pub(crate) fn new(metric: Metric, [score, standard_error, baseline]: [f64; 3], n: usize) -> Self {
        Self {
            metric,
            score,
            standard_error,
            baseline,
            n,
            split: SplitKind::Random,
            split_by: None,
            other_splits: Vec::new(),
            score_with_left_out: None,
            class_shares: None,
            balanced_accuracy: None,
            baseline_balanced_accuracy: None,
            nll: None,
            baseline_nll: None,
            baselines: Vec::new(),
        }
    }

    /// Whether the model is better than the baseline, by any margin. A classifier is judged by its likelihood or its
    /// balanced accuracy, because finding a rare class may be less accurate than always naming the common class.
    pub fn beats_baseline(&self) -> bool {
        match self.nll.zip(self.baseline_nll) {
            // The margin is for rounding: the recalls of a constant need not add up to exactly 1.
            Some((nll, baseline)) => {
                nll < baseline || self.balanced_accuracy > self.baseline_balanced_accuracy.map(|it| it + 1e-9)
            }
            None => self.metric.lead(self.score, self.baseline) > 0.0,
        }
    }
}

/// Refuses a `level` that no interval can hold.
pub(crate) fn require_level(level: f64) -> crate::Result<()> {
    let refusal = || crate::Error::input(format!("level must be between 0 and 1, like 0.9; got {level}"));
    (level > 0.0 && level < 1.0).then_some(()).ok_or_else(refusal)
}

/// Formats a number to four significant digits.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs().log10().floor() as i32 {
        magnitude @ -4..=8 => format!("{value:.*}", (3 - magnitude).max(0) as usize),
        _ if value == 0.0 => "0".into(),
        _ => format!("{value:.3e}"),
    }
}

/// Formats a number to four significant digits, or to more if that is needed to tell apart values of this `spread`.
pub(crate) fn rounded_for(value: f64, spread: f64) -> String {
    let [magnitude, of_spread] = [value, spread].map(|it| it.abs().log10().floor() as i32);
    let decimals = 2i32.saturating_sub(of_spread).clamp(0, 15);
    if spread > 0.0 && of_spread.saturating_add(1) < magnitude {
        format!("{value:.*}", decimals as usize)
    } else {
        rounded(value)
    }
}

/// The standard error of an accuracy on `n` labels. It would be 0 if they all came out right, so two right and two
/// wrong answers are added first (Agresti and Coull).
pub(crate) fn accuracy_error(accuracy: f64, n: f64) -> f64 {
    let adjusted = (accuracy * n + 2.0) / (n + 4.0);
    (adjusted * (1.0 - adjusted) / (n + 4.0)).sqrt()
}

/// The mean of `values` and its standard error. Values of one cluster count as one observation.
pub(crate) fn mean_with_error(values: &[f64], clusters: &[usize]) -> (f64, f64) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let mut totals = BTreeMap::new();
    values.iter().zip(clusters).for_each(|(value, cluster)| *totals.entry(cluster).or_insert(0.0) += value - mean);
    let count = totals.len() as f64;
    let variance = totals.values().map(|total| total * total).sum::<f64>() * count / (count - 1.0).max(1.0);
    (mean, variance.sqrt() / n)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_spread() {
        let shown =
            [(2001.4321, 0.2), (47.371_82, 0.002), (47.371_82, 20.0), (0.5, 0.0)].map(|it| rounded_for(it.0, it.1));
        assert_eq!(shown, ["2001.432", "47.37182", "47.37", "0.5000"]);
    }

    #[test]
    fn repeating_each_value_within_its_cluster_leaves_the_error_as_it_is() {
        let (mean, error) = mean_with_error(&[1.0, 2.0, 6.0], &[0, 1, 2]);
        assert!((mean - 3.0).abs() < 1e-12 && (error - (7.0f64 / 3.0).sqrt()).abs() < 1e-12);
        let (_, repeated) = mean_with_error(&[1.0, 1.0, 2.0, 2.0, 6.0, 6.0], &[0, 0, 1, 1, 2, 2]);
        assert!((repeated - error).abs() < 1e-12);
    }
}
