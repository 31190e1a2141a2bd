//! The facts of the report's verdict: how good the model is, against what, and how sure that is.

use serde::Serialize;
use serde_json::{Value, json};

use super::classes::Balanced;
use super::scored::{Basis, Scored};
use super::wording::{percent, plain_score};
use crate::metrics::{Metric, rounded};
use crate::recipes::range_of_score;
use crate::report::verdict::{against_baselines, clearly_better_baseline, how_held_out, remarks};
use crate::run::Run;

/// A classifier is clearly better than a constant if it leads by this many standard errors. Folds share training
/// labels, so even on random labels the score varies by more than one standard error.
const CLEAR_LEAD: f64 = 2.5;
/// A classifier is also clearly better if its total log likelihood is this much higher than a constant's, as when it
/// ranks a rare class well but seldom predicts it.
const CLEAR_LIKELIHOOD: f64 = 5.0;
/// The largest shares of a constant's error that a weak model and a rough model remove.
const WEAK: f64 = 0.15;
const ROUGH: f64 = 0.5;
const GOOD_ACCURACY: f64 = 0.8;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Grade {
    Untested,
    Useless,
    Unproven,
    Weak,
    Rough,
    Good,
}

impl Grade {
    /// Whether unseen labels fail to show that the model beats a constant. Whatever it has learned may then be noise,
    /// so the report draws no findings from it and makes no forecast.
    pub fn lacks_skill(self) -> bool {
        matches!(self, Self::Useless | Self::Unproven)
    }

    /// `misses_a_class` says whether the model finds under half of some class.
    pub fn of(run: &Run, Scored { basis, verdicts, score, .. }: &Scored, misses_a_class: bool) -> Self {
        let Some([score, error, constant]) = score.filter(|_| *basis != Basis::Trained) else { return Self::Untested };
        let metric = run.model().metric();
        let removed = share_removed(metric, score, constant);
        let [lower, upper] = range_of_score(metric, score, error);
        let is_clear =
            if metric.is_share() { lower.min(score - CLEAR_LEAD * error) > constant } else { upper < constant };
        // A model that finds a rare class may be no more accurate than a constant, and still of use.
        let balanced = Balanced::of(verdicts);
        let finds_classes = balanced.is_some_and(|it| it.score - CLEAR_LEAD * it.standard_error > it.constant);
        let held_out = run.held_out().filter(|_| *basis == Basis::HeldOut);
        let gain = held_out.and_then(|it| Some((it.baseline_nll? - it.nll?) * it.n as f64));
        let is_uneven = balanced.is_some_and(|it| share_removed(metric, it.score, it.constant) < ROUGH);
        match removed {
            _ if !is_clear && (finds_classes || gain > Some(CLEAR_LIKELIHOOD)) => Self::Weak,
            ..=0.0 => Self::Useless,
            _ if !is_clear => Self::Unproven,
            ..WEAK => Self::Weak,
            _ if removed < ROUGH || (metric.is_share() && score < GOOD_ACCURACY) || is_uneven || misses_a_class => {
                Self::Rough
            }
            _ => Self::Good,
        }
    }
}

/// The share of a constant's error that a model with this score removes.
fn share_removed(metric: Metric, score: f64, constant: f64) -> f64 {
    let as_error = |score: f64| if metric.is_share() { 1.0 - score } else { score };
    1.0 - as_error(score) / as_error(constant).max(f64::MIN_POSITIVE)
}

pub(super) fn section(run: &Run, Scored { basis, verdicts, score, .. }: &Scored, grade: Grade) -> Value {
    let Some([score, error, constant]) = *score else { return Value::Null };
    let model = run.model();
    // The baselines and the other splits were scored on the training labels, so they are not shown with a test score.
    let held_out = run.held_out().filter(|_| *basis == Basis::HeldOut);
    let metric = model.metric();
    let removed = Some(share_removed(metric, score, constant)).filter(|&it| it >= 0.01 && !grade.lacks_skill());
    let plainly = |score: f64| plain_score(score, metric);
    json!({
        "grade": grade,
        "basis": basis,
        "n": verdicts.len(),
        "seen": verdicts.iter().filter(|verdict| model.has_learned(verdict.fingerprint)).count(),
        "exact": ([score, error].map(rounded)),
        "score": plainly(score),
        "range": range_of_score(metric, score, error).map(plainly),
        "constant": plainly(constant),
        "removed": removed.map(percent),
        "balanced": Balanced::of(verdicts).map(|it| percent(it.score)).filter(|own| *own != percent(score)),
        "held_out": held_out.as_ref().map(|it| how_held_out(it, plainly)),
        "remarks": Vec::from_iter(held_out.iter().flat_map(|it| remarks(it, plainly))),
        "baselines": held_out.as_ref().and_then(|it| against_baselines(it, &model.schema().input, plainly)),
        "better_method": held_out.as_ref().and_then(clearly_better_baseline),
        "were_chosen": run.config.suggested,
    })
}
