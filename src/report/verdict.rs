//! A run's result in plain words.

use crate::metrics::{Baseline, HeldOut, rounded};

/// A gap of fewer standard errors may be chance.
const CLEAR_GAP: f64 = 2.0;

/// How the model did against each baseline, on the same folds. `None` if it has none.
pub(crate) fn against_baselines(held_out: &HeldOut) -> Option<String> {
    let sentence = |Baseline { method, score, standard_error_of_gap }: &Baseline| {
        let lead = if held_out.metric == "rmse" { score - held_out.score } else { held_out.score - score };
        let verdict = match (lead > 0.0, lead.abs() > CLEAR_GAP * standard_error_of_gap) {
            (true, true) => "clearly worse",
            (true, false) => "worse, but within chance",
            (false, false) if lead == 0.0 => "the same",
            (false, false) => "better, but within chance",
            (false, true) => "clearly better",
        };
        let name = if method == "forest" { "a random forest" } else { "a linear model" };
        format!("{name} scores {} ({verdict})", rounded(*score))
    };
    let sentences = Vec::from_iter(held_out.baselines.iter().map(sentence));
    (!sentences.is_empty()).then(|| format!("On the same folds, {}", sentences.join(", and ")))
}
