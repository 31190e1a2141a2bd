//! The facts of the report's verdict: how good the model is, against what, and how sure that is.

use serde_json::{Value, json};

use super::scored::{Basis, Scored};
use super::wording::{percent, plain_score};
use crate::metrics::rounded;
use crate::recipes::range_of_score;
use crate::report::verdict::{against_baselines, clearly_better_baseline};
use crate::run::Run;

/// A model is clearly better than a constant by this many standard errors.
const REACH: f64 = 1.645;
/// The shares of a constant's error that a weak model and a rough one remove at most.
const WEAK: f64 = 0.15;
const ROUGH: f64 = 0.5;
const GOOD_ACCURACY: f64 = 0.8;

pub(super) fn section(run: &Run, Scored { basis, verdicts, score, .. }: &Scored) -> Value {
    let Some([score, error, constant]) = *score else { return Value::Null };
    let (model, held_out) = (run.model(), run.held_out().filter(|_| *basis == Basis::HeldOut));
    let has_classes = model.schema().classes.is_some();
    let as_error = |score: f64| if has_classes { 1.0 - score } else { score };
    let removed = 1.0 - as_error(score) / as_error(constant).max(f64::MIN_POSITIVE);
    let balanced = held_out.as_ref().and_then(|it| it.balanced_accuracy.zip(it.baseline_balanced_accuracy));
    // A model that finds a rare class may be no more accurate than a constant, and still of use.
    let removed_if_balanced = balanced.map_or(f64::MIN, |(own, constant)| (own - constant) / (1.0 - constant));
    let is_clear = as_error(score) + REACH * error < as_error(constant);
    let grade = match removed {
        _ if *basis == Basis::Trained => "untested",
        _ if !is_clear
            && removed_if_balanced >= WEAK
            && held_out.as_ref().is_some_and(|it| it.nll < it.baseline_nll) =>
        {
            "weak"
        }
        ..=0.0 => "useless",
        _ if !is_clear => "unproven",
        ..WEAK => "weak",
        _ if removed < ROUGH
            || (has_classes && score < GOOD_ACCURACY)
            || (balanced.is_some() && removed_if_balanced < ROUGH) =>
        {
            "rough"
        }
        _ => "good",
    };
    let plainly = |score: f64| plain_score(score, has_classes);
    let (exact, range) = ([score, error].map(rounded), range_of_score(has_classes, score, error).map(plainly));
    json!({
        "grade": grade,
        "basis": basis,
        "n": verdicts.len(),
        "seen": verdicts.iter().filter(|verdict| model.has_learned(verdict.fingerprint)).count(),
        "exact": exact,
        "score": plainly(score),
        "range": range,
        "constant": plainly(constant),
        "removed": (removed >= 0.01).then(|| percent(removed)),
        "balanced": balanced.map(|(own, _)| percent(own)).filter(|own| *own != percent(score)),
        "baselines": run.held_out().as_ref().and_then(|it| against_baselines(it, plainly)),
        "better_method": run.held_out().as_ref().and_then(clearly_better_baseline),
        "were_chosen": run.config["suggested"],
    })
}
