//! The report of a run, as one HTML page that needs no other file.
//!
//! Each part has a file here that gives its facts as JSON, or null where there is nothing to show. The templates in
//! `templates/` turn those into HTML, and escape all text.

mod classes;
mod column_effects;
mod columns;
mod forecast;
mod gallery;
mod glimpses;
mod images;
mod map;
mod mistakes;
mod numbers;
pub(crate) mod pictured;
mod reliability;
mod sample;
mod scored;
mod spectra;
mod summary;
mod tags;
mod texts;
mod totals;
mod trade_off;
mod wording;
mod worst;

use std::path::Path;

use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use self::sample::Sample;
use self::scored::{Basis, Scored};
use self::summary::Grade;
use super::plot::Plot;
use crate::data::{Dataset, Reader, quote};
use crate::gpu::Gpu;
use crate::model::Predictor;
use crate::notices::{command_with, spell_setting};
use crate::recipes::learning_curve;
use crate::run::{Loss, Run};
use crate::{Error, Result};

pub(crate) use self::trade_off::TradeOff;

const MOST_CURVE_POINTS: usize = 500;
const TEMPLATES: [(&str, &str); 6] = [
    ("page", include_str!("templates/page.html")),
    ("style", include_str!("templates/style.css")),
    ("verdict", include_str!("templates/verdict.html")),
    ("totals", include_str!("templates/totals.html")),
    ("drivers", include_str!("templates/drivers.html")),
    ("checks", include_str!("templates/checks.html")),
];

/// All that the report says of one target.
pub(crate) struct Section {
    context: Value,
    /// The figures that `report` prints as JSON for this target.
    pub facts: Value,
}

/// Scores the model on `test`, or else on the labels that it held out, or else on those that it was trained on. The
/// parts that show examples need the training `data`.
pub(crate) fn section(
    gpu: &Gpu,
    run: &Run,
    predictor: &Predictor,
    data: Option<&Dataset>,
    test: Option<Reader>,
) -> Result<Section> {
    let model = run.model();
    let scored = Scored::new(run, predictor, data, test)?;
    let left_out = data.map_or(Vec::new(), |data| run.left_out(data));
    let is_held_out = scored.basis == Basis::HeldOut;
    let fit = scored.score.map(|_| model.pictured().fit(model, &scored.verdicts, is_held_out)).transpose()?;
    let misses_a_class = fit.as_ref().is_some_and(|fit| fit["weakest"]["is_mostly_missed"] == true);
    let grade = Grade::of(run, &scored, misses_a_class);
    let has_skill = !grade.lacks_skill();
    let curve = match (data, scored.score.filter(|_| grade != Grade::Untested && has_skill)) {
        (Some(data), Some(score)) if run.may_have_learned(data) => {
            learning_curve(gpu, model, (data, &left_out), score)?
        }
        _ => None,
    };
    let forecast =
        curve.as_ref().zip(scored.score).map(|(curve, [.., constant])| forecast::section(model, curve, constant));
    let sample = data.map(|data| Sample::new(predictor, data)).transpose()?;
    let ranking = sample.as_ref().map(|sample| columns::rank(predictor, sample)).transpose()?.flatten();
    let effects =
        ranking.as_ref().map(|ranking| column_effects::of(predictor, ranking)).transpose()?.unwrap_or_default();
    let spectra = ranking.as_ref().map_or(Ok(Vec::new()), |ranking| spectra::of(predictor, ranking))?;
    let skilled_ranking = ranking.as_ref().filter(|_| has_skill);
    let shown_ranking = skilled_ranking.filter(|ranking| !ranking.is_only_spectra());
    let mistakes = mistakes::section(predictor, &scored, data.map(|data| (data, &left_out[..])), has_skill)?;
    let result = &run.config.result;
    let context = json!({
        "target": model.schema().target,
        "input": model.schema().input.to_string(),
        "numbers": !model.metric().is_share(),
        "tags": model.tag_threshold().is_some(),
    "has_data": data.is_some(),
        "has_changed": data.is_some_and(|data| !run.was_trained_on(data)),
        "is_table": !model.schema().input.columns().is_empty(),
        "target_argument": wording::shell_word(model.target()),
        "lacks_skill": grade.lacks_skill(),
        "run": { "method": result.method, "labeled": result.labeled, "unlabeled": result.unlabeled },
        "file": run.config.data.as_ref().and_then(|path| Path::new(path).file_name()?.to_str()),
        "version": run.config.version,
        "warnings": run.config.warnings,
        "summary": summary::section(run, &scored, grade),
        "totals": data.map(|data| totals::section(run, predictor, data)).transpose()?,
        "forecast": forecast.transpose()?,
        "spectra": skilled_ranking.map(|ranking| spectra::section(ranking, &spectra)).transpose()?,
        "columns": shown_ranking.map(columns::section),
        "effects": shown_ranking.map(|ranking| column_effects::section(predictor, ranking, &effects)).transpose()?,
        "words": sample.as_ref().filter(|_| has_skill).map(|sample| texts::section(predictor, sample)).transpose()?,
        "fit": fit,
        "mistakes": mistakes,
        "gallery": sample.as_ref().map(|sample| gallery::section(model, sample)),
        "map": sample.as_ref().map(|sample| map::section(predictor, sample)).transpose()?,
        "reconstructions": data.map(|data| images::reconstructions(gpu, model, data)).transpose()?,
        "curves": curves(&run.losses)?,
    });
    let (past, future) = curve.map(|curve| (curve.past, curve.future)).unwrap_or_default();
    let stretches = ranking.as_ref().map_or(Vec::new(), |ranking| spectra::facts(ranking, &spectra));
    let columns = ranking.map_or(Vec::new(), |ranking| column_effects::facts(model, &ranking, &effects));
    let mut facts = json!({ "columns": columns, "learning_curve": past, "forecast": future });
    if !stretches.is_empty() {
        facts["spectrum"] = stretches.into();
    }
    Ok(Section { context, facts })
}

/// The page, from the [`section`] of each target.
pub(crate) fn page(targets: &[Section], trade_off: &TradeOff) -> Result<String> {
    let names = Vec::from_iter(targets.iter().filter_map(|target| target.context["target"].as_str()).map(quote));
    let targets = Vec::from_iter(targets.iter().map(|target| with_own_warnings(target.context.clone(), &names)));
    let context = json!({ "targets": targets, "trade_offs": trade_off.section()? });
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    // The advice is worded for the front end that has asked for the report.
    templates.add_function("setting", spell_setting);
    templates.add_function("command", |name: &str, operands: &str, settings: Vec<Vec<String>>| {
        command_with(name, operands, &Vec::from_iter(settings.iter().map(|pair| (&*pair[0], &*pair[1]))))
    });
    let page = TEMPLATES.iter().try_for_each(|(name, source)| templates.add_template(name, source));
    let page = page.and_then(|()| templates.get_template("page")?.render(minijinja::value::Serde(context)));
    page.map_err(|cause| Error::Check(format!("cannot make the report: {cause}")))
}

/// A target's context without the warnings that name only other targets. `names` are those of all targets, quoted.
fn with_own_warnings(mut context: Value, names: &[String]) -> Value {
    let own = context["target"].as_str().map(quote).unwrap_or_default();
    let is_own = |warning: &str| warning.contains(&own) || !names.iter().any(|name| warning.contains(name));
    context["warnings"].as_array_mut().into_iter().for_each(|all| all.retain(|it| it.as_str().is_some_and(is_own)));
    context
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
