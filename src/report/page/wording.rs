//! Formats numbers for sentences, and names for shell commands.

pub(super) use crate::data::shell_word;
use crate::metrics::Metric;

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// A number to three significant digits, which is as many as a sentence can use.
pub(super) fn roughly(value: f64) -> String {
    let short: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if short == 0.0 || (1e-4..1e9).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}

/// An accuracy, or else an RMSE.
pub(super) fn plain_score(score: f64, metric: Metric) -> String {
    if metric.is_share() { percent(score) } else { roughly(score) }
}
