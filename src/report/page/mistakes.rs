//! The report's table of suspect labels and worst errors.

use serde_json::{Value, json};

use super::fit::{LEVEL, UNKNOWN};
use super::glimpses::{glimpse, short_id};
use super::scored::{Scored, verdicts_of};
use super::wording::percent;
use super::worst::{SHOWN, is_suspect, worst};
use crate::Result;
use crate::data::Dataset;
use crate::metrics::{Estimate, rounded};
use crate::model::{Model, Predictor};
use crate::run::{Outcome, Verdict};

/// `left_out` has the training data, and its examples whose labels training took for mistyped.
pub(super) fn section(predictor: &Predictor, scored: &Scored, left_out: Option<(&Dataset, &[usize])>) -> Result<Value> {
    let (model, mut rows) = (predictor.model, Vec::new());
    if let Some((data, examples @ [_, ..])) = left_out {
        let examples = &examples[..examples.len().min(SHOWN)];
        for (verdict, &i) in verdicts_of(predictor, data, examples)?.iter().zip(examples) {
            rows.push(row(model, verdict, Some("left out"), glimpse(&model.schema().input, &data.examples, i)));
        }
    }
    for (is_suspect, verdict) in worst(model, &scored.verdicts) {
        let glimpse = scored.glimpses.get(&verdict.fingerprint).cloned().unwrap_or(json!({}));
        rows.push(row(model, verdict, is_suspect.then_some("suspect"), glimpse));
    }
    let suspects =
        left_out.map_or(0, |it| it.1.len()) + scored.verdicts.iter().filter(|it| is_suspect(model, it)).count();
    Ok(json!({ "rows": rows, "suspects": suspects }))
}

fn row(model: &Model, verdict: &Verdict, mark: Option<&str>, glimpse: Value) -> Value {
    let [label, prediction, doubt] = match verdict.outcome.clone() {
        Outcome::Number { label, prediction: mean, std } => {
            let ends = model.interval(Estimate { mean, std }, LEVEL).unwrap_or_default();
            [label.to_string(), rounded(mean), ends.map(rounded).join(" to ")]
        }
        Outcome::Class { label, prediction, confidence } => {
            [label.unwrap_or(UNKNOWN.into()), prediction, percent(confidence)]
        }
    };
    let id = short_id(&verdict.id);
    json!({ "id": id, "mark": mark, "label": label, "prediction": prediction, "doubt": doubt, "glimpse": glimpse })
}
