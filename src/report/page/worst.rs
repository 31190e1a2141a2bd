//! Which errors are the worst, and which of them suggest a wrong label.

use std::collections::HashMap;

use super::glimpses::{Glimpses, glimpse};
use crate::data::Examples;
use crate::metrics::Estimate;
use crate::model::Model;
use crate::run::{Outcome, Verdict};

pub(super) const SHOWN: usize = 12;
/// A number is a suspect outside the interval of this level, and a class if the model is this sure of another.
const SUSPECT_LEVEL: f64 = 0.995;
const SUSPECT_CONFIDENCE: f64 = 0.9;

pub(super) fn is_suspect(model: &Model, verdict: &Verdict) -> bool {
    match verdict.outcome {
        Outcome::Number { label, prediction: mean, std } => model
            .interval(Estimate { mean, std }, SUSPECT_LEVEL)
            .is_some_and(|[low, high]| !(low..=high).contains(&label)),
        Outcome::Class { ref label, .. } => label.is_some() && verdict.badness() >= SUSPECT_CONFIDENCE,
    }
}

/// The verdicts that the report shows, the suspects first.
pub(super) fn worst<'a>(model: &Model, verdicts: &'a [Verdict]) -> Vec<(bool, &'a Verdict)> {
    let mut wrong =
        Vec::from_iter(verdicts.iter().filter(|it| it.badness() > 0.0).map(|it| (is_suspect(model, it), it)));
    wrong.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.badness().total_cmp(&a.1.badness())));
    wrong.truncate(SHOWN);
    wrong
}

/// Glimpses of those `examples` that are among the worst `verdicts`.
pub(super) fn glimpses(model: &Model, verdicts: &[Verdict], examples: &Examples) -> Glimpses {
    let worst = worst(model, verdicts);
    let prints = (0..examples.len()).map(|i| (examples.fingerprint(i), i));
    let wanted = prints.filter(|(print, _)| worst.iter().any(|it| it.1.fingerprint == *print));
    let wanted = HashMap::<_, _>::from_iter(wanted);
    wanted.into_iter().map(|(print, i)| (print, glimpse(&model.schema().input, examples, i))).collect()
}
