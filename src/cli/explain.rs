//! The part of `scant predict` that `--explain` adds.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::console::check_interrupt;
use super::global::Global;
use crate::data::{Dataset, Examples};
use crate::model::Model;
use crate::report::{ExplanationColumns, PredictedRow};
use crate::run::Run;
use crate::runtime::Runtime;
use crate::{Result, notices};

/// How many rows are explained at once. They share the model's chunks, and few enough keep the progress bar moving.
pub(super) const ROWS_AT_ONCE: usize = 16;

/// The training data of each target; none if it is not at hand.
pub(super) fn training_data(run: &Path, global: &Global) -> Vec<Dataset> {
    let read = || Run::open(run)?.iter().map(|run| run.training_data(global.reading_bar())).collect::<Result<_>>();
    // Training has said all that there is to say about this data.
    let data = notices::collect(read).0;
    data.inspect_err(|cause| log::info!("no similar examples are listed, as they need the training data: {cause}"))
        .unwrap_or_default()
}

pub(super) fn columns<'a>(
    runtime: &'a Runtime,
    (models, data): (&'a [Arc<Model>], &'a [Dataset]),
    count: usize,
    is_json: bool,
) -> Result<Vec<ExplanationColumns<'a>>> {
    let of_target = |(target, model): (usize, &'a Arc<Model>)| {
        let explainer = runtime.explainer(model, data.get(target), &check_interrupt)?;
        Ok(ExplanationColumns { explainer, prefix: model.column_prefix(models.len()), count, is_json })
    };
    models.iter().enumerate().map(of_target).collect()
}

/// Appends to the cells of each row those that explain it. `header` names the cells that the rows have so far.
pub(super) fn append(
    targets: &[ExplanationColumns],
    header: &[String],
    rows: &mut [(Vec<Value>, PredictedRow)],
) -> Result<()> {
    for (target, columns) in targets.iter().enumerate() {
        let each = Vec::from_iter(rows.iter().map(|(_, row)| row.answers[target].example()));
        let Some(examples) = Examples::joined(&Vec::from_iter(&each)) else { continue };
        let prediction = header.iter().position(|name| name.strip_prefix(&columns.prefix) == Some("prediction"));
        for ((cells, _), mut explanation) in rows.iter_mut().zip(columns.cells(&examples)?) {
            // A prediction that is withheld has no reasons to show.
            if prediction.is_some_and(|column| cells[column].is_null()) {
                explanation.fill(Value::Null);
            }
            cells.extend(explanation);
        }
    }
    Ok(())
}
