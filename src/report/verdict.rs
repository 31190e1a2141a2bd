//! A run's result in plain words.

use crate::metrics::{Baseline, HeldOut};

/// A gap of fewer standard errors may be chance.
const CLEAR_GAP: f64 = 2.0;

/// By how much the model beats another's `score`.
fn lead(held_out: &HeldOut, score: f64) -> f64 {
    if held_out.metric == "rmse" { score - held_out.score } else { held_out.score - score }
}

/// The `--method` of a baseline that did clearly better than the model.
pub(super) fn clearly_better_baseline(held_out: &HeldOut) -> Option<String> {
    let is_better = |it: &&Baseline| -lead(held_out, it.score) > CLEAR_GAP * it.standard_error_of_gap;
    held_out.baselines.iter().find(is_better).map(|it| it.method.clone())
}

/// How the model did against each baseline, on the same folds. `None` if it has none. `show` writes a score.
pub(crate) fn against_baselines(held_out: &HeldOut, show: impl Fn(f64) -> String) -> Option<String> {
    let sentence = |Baseline { method, score, standard_error_of_gap }: &Baseline| {
        let lead = lead(held_out, *score);
        let verdict = match (lead > 0.0, lead.abs() > CLEAR_GAP * standard_error_of_gap) {
            (true, true) => "clearly worse",
            (true, false) => "worse, but within chance",
            (false, false) if lead == 0.0 => "the same",
            (false, false) => "better, but within chance",
            (false, true) => "clearly better",
        };
        let name = if method == "forest" { "a random forest" } else { "a linear model" };
        format!("{name} scores {} ({verdict})", show(*score))
    };
    let sentences = Vec::from_iter(held_out.baselines.iter().map(sentence));
    (!sentences.is_empty()).then(|| format!("On the same folds, {}", sentences.join(", and ")))
}
