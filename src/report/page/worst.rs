//! Which errors are the worst, and which of them suggest a wrong label.

use std::collections::HashMap;

use super::glimpses::{Glimpses, glimpse};
use crate::data::Examples;
use crate::metrics::Surprise;
use crate::model::Model;
use crate::ordering::OrderBy;
use crate::run::Verdict;

/// The report lists `SHOWN` errors, or more if there are more suspects, up to `MOST_SUSPECTS`.
const SHOWN: usize = 12;
pub(super) const MOST_SUSPECTS: usize = 50;

/// The verdicts that the report shows. The suspects, which are likelier wrong than right, come first and are marked.
pub(super) fn worst<'a>(model: &Model, verdicts: &'a [Verdict]) -> Vec<(bool, &'a Verdict)> {
    let is_suspect = |verdict| model.pictured().surprise(model, verdict).is_some_and(Surprise::is_suspect);
    let marked = verdicts.iter().map(|verdict| (is_suspect(verdict), verdict));
    let mut wrong = Vec::from_iter(marked.filter(|(_, verdict)| verdict.badness() > 0.0));
    wrong.order_by(|a, b| b.0.cmp(&a.0).then(b.1.badness().total_cmp(&a.1.badness())));
    wrong.truncate(wrong.iter().filter(|(is_suspect, _)| *is_suspect).count().clamp(SHOWN, MOST_SUSPECTS));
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
