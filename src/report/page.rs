//! The report of a run, as one HTML page that needs no other file.

use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::mistakes::{Glimpses, glimpses};
use super::plot::Plot;
use super::verdict::against_baselines;
use super::{features, fit, mistakes, reconstructions};
use crate::data::{Chunk, Dataset, Reader, mean_and_std};
use crate::gpu::Gpu;
use crate::metrics::{accuracy_error, rounded};
use crate::model::{Model, Predictor};
use crate::run::{Loss, Outcome, Run, Verdict};
use crate::{Error, Result};

const MOST_CURVE_POINTS: usize = 500;
/// If no label was held out, the report scores up to this many of those that the model was trained on.
const MOST_TRAINING_LABELS: usize = 2000;

/// Scores the model on `test`, or else on the labels that it held out, or else on those that it was trained on. The
/// parts that show examples need the training `data`.
pub(crate) fn section(
    gpu: &Gpu,
    run: &Run,
    predictor: &Predictor,
    data: Option<&Dataset>,
    test: Option<Reader>,
) -> Result<Value> {
    let (model, held_out) = (run.model(), run.verdicts.clone());
    let (basis, verdicts, glimpses) = match (test, data) {
        (Some(test), _) => {
            on_test_data(model, predictor, test).map(|(verdicts, glimpses)| ("test", verdicts, glimpses))?
        }
        (None, Some(data)) => {
            let (basis, verdicts) = if held_out.is_empty() {
                ("trained", on_training_labels(model, predictor, data)?)
            } else {
                ("held out", held_out)
            };
            let glimpses = glimpses(model, &verdicts, &data.examples);
            (basis, verdicts, glimpses)
        }
        (None, None) => ("held out", held_out, Glimpses::new()),
    };
    let seen = verdicts.iter().filter(|verdict| model.has_learned(verdict.fingerprint)).count();
    let scored = !verdicts.is_empty();
    let stored = run.held_out().filter(|_| basis == "held out").map(|it| [it.score, it.standard_error, it.baseline]);
    Ok(json!({
        "config": run.config,
        "input": model.schema().input.to_string(),
        "target": model.schema().target,
        "numbers": model.schema().classes.is_none(),
        "basis": basis,
        "n": verdicts.len(),
        "seen": seen,
        "score": scored.then(|| stored.unwrap_or_else(|| score(&verdicts)).map(rounded)),
        "balanced": run.held_out().filter(|_| basis == "held out").and_then(|it| it.balanced_accuracy).map(rounded),
        "baselines": run.held_out().as_ref().and_then(against_baselines),
        "fit": scored.then(|| fit::section(model, &verdicts, basis == "held out")).transpose()?,
        "mistakes": mistakes::section(model, &verdicts, &glimpses),
        "reconstructions": data.map(|data| reconstructions::section(gpu, model, data)).transpose()?,
        "curves": curves(&run.losses)?,
        "map": data.map(|data| features::map(predictor, data)).transpose()?,
        "importance": data.map(|data| features::importance(predictor, data)).transpose()?,
    }))
}

/// The page, from the [`section`] of each target.
pub(crate) fn page(targets: Vec<Value>) -> Result<String> {
    let context = json!({ "targets": targets });
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = templates.render_str(include_str!("page.html"), minijinja::value::Serde(context));
    page.map_err(|cause| Error::Check(format!("cannot make the report: {cause}")))
}

fn on_test_data(model: &Model, predictor: &Predictor, test: Reader) -> Result<(Vec<Verdict>, Glimpses)> {
    let (mut verdicts, mut seen) = (Vec::new(), Glimpses::new());
    for chunk in test {
        let Chunk { ids, examples, labels: Some(labels), .. } = chunk? else { continue };
        let (all, predictions) = (Vec::from_iter(0..ids.len()), predictor.predict(&examples)?);
        let own = Verdict::all(model, (&examples, &labels), |i| ids[i].clone(), &all, &predictions);
        seen.extend(glimpses(model, &own, &examples));
        verdicts.extend(own);
    }
    Ok((verdicts, seen))
}

fn on_training_labels(model: &Model, predictor: &Predictor, data: &Dataset) -> Result<Vec<Verdict>> {
    // Labels that were added since may have brought other classes.
    let mut chosen = if data.schema.classes == model.schema().classes { data.labeled() } else { Vec::new() };
    chosen = chosen.iter().copied().step_by(chosen.len().div_ceil(MOST_TRAINING_LABELS).max(1)).collect();
    let predictions = predictor.predict_chosen(&data.examples, &chosen)?;
    Ok(Verdict::all(model, (&data.examples, &data.labels), |i| data.origin.id(i), &chosen, &predictions))
}

/// The score, its standard error, and the best constant's score.
fn score(verdicts: &[Verdict]) -> [f64; 3] {
    let (n, mut values, mut classes) = (verdicts.len() as f64, Vec::new(), std::collections::HashMap::new());
    for verdict in verdicts {
        match &verdict.outcome {
            Outcome::Number { label, .. } => values.push(*label),
            Outcome::Class { label, .. } => *classes.entry(label).or_insert(0.0) += 1.0 / n,
        }
    }
    if values.is_empty() {
        let accuracy = verdicts.iter().filter(|verdict| verdict.badness() == 0.0).count() as f64 / n;
        return [accuracy, accuracy_error(accuracy, n), classes.into_values().fold(0.0, f64::max)];
    }
    let (mean_square, spread) = mean_and_std(&Vec::from_iter(verdicts.iter().map(|verdict| verdict.badness().powi(2))));
    let rmse = mean_square.sqrt();
    [rmse, spread / n.sqrt() / (2.0 * rmse).max(f64::MIN_POSITIVE), mean_and_std(&values).1]
}

fn curves(losses: &[Loss]) -> Result<Vec<String>> {
    let curve = |stage: &[Loss]| {
        let mean = |run: &[Loss]| run.iter().map(|it| f64::from(it.loss)).sum::<f64>() / run.len() as f64;
        let points =
            stage.chunks(stage.len().div_ceil(MOST_CURVE_POINTS)).map(|run| ([run[0].step as f64, mean(run)], None));
        Plot { lines: vec![(stage[0].stage.clone(), points.collect())], ..Plot::new("step", "loss") }.svg()
    };
    losses.chunk_by(|a, b| a.stage == b.stage).map(curve).collect()
}
