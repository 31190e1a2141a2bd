//! A run's result in plain words.

use crate::data::{Input, SplitKind};
use crate::metrics::{Baseline, HeldOut, SplitScore};

/// A gap of fewer standard errors may be chance.
const CLEAR_GAP: f64 = 2.0;
/// Scores that differ by less than this share are the same.
const ROUNDING: f64 = 1e-9;

/// By how much the model beats another's `score`.
fn lead(held_out: &HeldOut, score: f64) -> f64 {
    held_out.metric.lead(held_out.score, score)
}

/// The `method` of a baseline that did clearly better than both the model and a constant.
pub(super) fn clearly_better_baseline(held_out: &HeldOut) -> Option<String> {
    let over_constant = |it: &Baseline| lead(held_out, held_out.baseline) - lead(held_out, it.score);
    let is_better = |it: &&Baseline| {
        -lead(held_out, it.score) > CLEAR_GAP * it.standard_error_of_gap + ROUNDING * it.score.abs()
            && over_constant(it) > (CLEAR_GAP + 0.5) * held_out.standard_error
    };
    held_out.baselines.iter().find(is_better).map(|it| it.method.clone())
}

/// How the model did against each baseline, on the same folds. `None` if it has none. `show` writes a score.
pub(crate) fn against_baselines(held_out: &HeldOut, input: &Input, show: impl Fn(f64) -> String) -> Option<String> {
    let sentence = |Baseline { method, score, standard_error_of_gap }: &Baseline| {
        // Equal scores may have been summed in another order.
        let lead = Some(lead(held_out, *score)).filter(|lead| lead.abs() > ROUNDING * score.abs()).unwrap_or(0.0);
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
    let without = if input.text_columns().is_empty() { "" } else { " and without the texts" };
    (!sentences.is_empty()).then(|| format!("On the same folds{without}, {}", sentences.join(", and ")))
}

/// How the labels were held out, and which examples the score is therefore for. It adds the scores for other examples,
/// where they differ by more than chance. `show` writes a score.
pub(crate) fn how_held_out(held_out: &HeldOut, show: impl Fn(f64) -> String) -> String {
    let by = held_out.split_by.as_ref().map_or(String::new(), |source| format!(" (by {source})"));
    let has = |split: SplitKind| held_out.split == split || held_out.other_splits.iter().any(|it| it.split == split);
    let known = match (has(SplitKind::Group), has(SplitKind::Later)) {
        (true, true) => "known groups and times",
        (true, false) => "known groups",
        (false, _) => "the labels' own period",
    };
    let examples = |split: SplitKind| match split {
        SplitKind::Random => known,
        SplitKind::Group => "new groups",
        SplitKind::Later => "later examples",
    };
    let mut line = match held_out.split {
        SplitKind::Random if held_out.other_splits.is_empty() => "Labels were held out at random".into(),
        SplitKind::Random => format!("Labels were held out at random, so the score is for {known}"),
        SplitKind::Group => format!("Whole groups were held out{by}, so the score is for new groups"),
        SplitKind::Later => format!("Later blocks were held out{by}, so the score is for later examples"),
    };
    for &SplitScore { split, score, standard_error } in &held_out.other_splits {
        line += &match (score - held_out.score).abs() > standard_error.min(held_out.standard_error) {
            true => format!("; for {} it is {}", examples(split), show(score)),
            false => format!("; for {} it is about the same", examples(split)),
        };
    }
    line
}

/// What else a reader must know of the score, a sentence each.
pub(crate) fn remarks(held_out: &HeldOut, show: impl Fn(f64) -> String) -> impl Iterator<Item = String> {
    let with_left_out = held_out.score_with_left_out.map(show);
    let with_left_out =
        with_left_out.map(|score| format!("If the labels that look mistyped are right, the rmse is {score}"));
    let shares = "The scores count each class by its share of the examples, not of the labels";
    with_left_out.into_iter().chain(held_out.class_shares.is_some().then(|| shares.into()))
}
