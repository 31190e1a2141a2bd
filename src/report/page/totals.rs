//! The report's estimate of the mean, or of each class's share, over all the data.

use serde_json::{Value, json};

use crate::Result;
use crate::answers::Question;
use crate::answers::estimate::{MOST_PREDICTED, Row, Shortfall, survey_of_run};
use crate::data::{Dataset, Examples};
use crate::metrics::rounded_for;
use crate::model::Predictor;
use crate::notices;
use crate::ordering::OrderBy;
use crate::run::Run;

/// A report should be quick, so it predicts only this many examples that need an encoder. The intervals allow for that.
const MOST_ENCODED: usize = 1000;
const MOST_LISTED: usize = 30;

/// Null if every example has a label.
pub(super) fn section(run: &Run, predictor: &Predictor, data: &Dataset) -> Result<Value> {
    if data.unlabeled().is_empty() {
        return Ok(Value::Null);
    }
    let most = if data.examples.need_encoder() { MOST_ENCODED } else { MOST_PREDICTED };
    let question = &Question::default();
    let (answer, warnings) = notices::collect(|| {
        let survey =
            survey_of_run(run, data, question, most, &mut |examples: &Examples, _, _| predictor.predict(examples));
        survey.map(|survey| survey.answer(question))
    });
    let mut estimates = match answer? {
        Ok(estimates) => estimates,
        Err(Shortfall { finding, wanted }) => {
            // The command that draws a sample has the paths of the data, which a report does not show.
            return Ok(json!({ "refusal": finding, "can_draw": wanted.is_some() }));
        }
    };
    let reach = estimates.widest_reach();
    let more = estimates.more_labels(reach, reach / 2.0);
    let size = |row: &Row| row.estimate.map_or(0.0, |[estimate, ..]| estimate);
    estimates.rows.order_by(|a, b| size(b).total_cmp(&size(a)));
    let shown =
        |value: f64| if estimates.are_shares { format!("{:.1}%", 100.0 * value) } else { rounded_for(value, reach) };
    let row = |row: &Row| {
        json!([row.quantity, row.estimate.map(|it| it.map(shown)), row.labels_alone.map(|it| it.map(shown))])
    };
    Ok(json!({
        "rows": Vec::from_iter(estimates.rows.iter().take(MOST_LISTED).map(row)),
        "others": estimates.rows.len().saturating_sub(MOST_LISTED),
        "are_shares": estimates.are_shares,
        "labels": estimates.labels,
        "examples": estimates.examples,
        "more": more,
        "warnings": Vec::from_iter(warnings.iter().map(ToString::to_string)),
    }))
}
