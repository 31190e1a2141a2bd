//! The report's table of suspect labels and worst errors.

use serde_json::{Value, json};

use super::glimpses::{glimpse, short_id};
use super::scored::{Scored, verdicts_of};
use super::worst::{MOST_SUSPECTS, worst};
use crate::Result;
use crate::data::Dataset;
use crate::model::{Model, Predictor};
use crate::run::Verdict;

/// `left_out` has the training data, and the examples whose labels training left out as mistyped. Other labels are
/// marked as suspect only if the model `has_skill`. The count of suspects includes every marked row.
pub(super) fn section(
    predictor: &Predictor,
    scored: &Scored,
    left_out: Option<(&Dataset, &[usize])>,
    has_skill: bool,
) -> Result<Value> {
    let model = predictor.model;
    let mut rows = Vec::new();
    if let Some((data, examples @ [_, ..])) = left_out {
        let examples = &examples[..examples.len().min(MOST_SUSPECTS)];
        for (verdict, &i) in verdicts_of(predictor, data, examples)?.iter().zip(examples) {
            rows.push(row(model, verdict, Some("left out"), glimpse(&model.schema().input, &data.examples, i)));
        }
    }
    let left_out = rows.len();
    for (is_suspect, verdict) in worst(model, &scored.verdicts) {
        let glimpse = scored.glimpses.get(&verdict.fingerprint).cloned().unwrap_or(json!({}));
        rows.push(row(model, verdict, (is_suspect && has_skill).then_some("suspect"), glimpse));
    }
    let suspects = rows.iter().filter(|row| !row["mark"].is_null()).count();
    Ok(json!({ "rows": rows, "suspects": suspects, "left_out": left_out }))
}

fn row(model: &Model, verdict: &Verdict, mark: Option<&str>, glimpse: Value) -> Value {
    let [label, prediction, doubt] = model.pictured().verdict_in_words(model, verdict).unwrap_or_default();
    let id = short_id(&verdict.id);
    json!({ "id": id, "mark": mark, "label": label, "prediction": prediction, "doubt": doubt, "glimpse": glimpse })
}
