//! Predicting rows in ONNX, as `fields/rows.rs` does: each row gets the blend for its kind, and a less sure prediction
//! where a cell is missing or far out.

use std::sync::Arc;

use super::columns::cells;
use crate::data::{Input, SplitKind, list};
use crate::model::blend::Blend;
use crate::model::familiar::{Familiar, KnownColumns, STAND_INS};
use crate::model::novelty::{KnownGroups, KnownPeriod, MOST_TESTED_GAPS, Novelty};
use crate::model::predictor::Predictor;
use crate::model::saved::Model;
use crate::notices::{command, warning};
use crate::onnx::{Element, Graph, Value};
use crate::settings::IGNORE;
use crate::{Error, Result};

/// An ONNX file that is being made, with the outputs of one or more targets.
pub(crate) struct Export<'a> {
    graph: Graph,
    models: &'a [Arc<Model>],
    /// The share of truths that intervals should hold.
    level: f64,
}

impl<'a> Export<'a> {
    /// Declares the inputs of all `models`, so that no output takes an input's name.
    pub fn new(models: &'a [Arc<Model>], level: f64) -> Result<Self> {
        models.iter().try_for_each(|model| require_exportable(model))?;
        let graph = Graph::default();
        models.iter().try_for_each(|model| cells(&graph, model).map(drop))?;
        Ok(Self { graph, models, level })
    }

    /// Adds the outputs of one of the models.
    pub fn add(&mut self, predictor: &Predictor) -> Result<()> {
        let model = predictor.model;
        let cells = cells(&self.graph, model)?;
        let mut predictions = by_kind_of_row(predictor, cells)?;
        if let Some(Familiar::Rows(known) | Familiar::Mixed(known, _)) = &model.familiar {
            predictions = imputed(predictor, known, cells, predictions)?;
            let excess = known.export_excess(model.schema.input.columns(), cells);
            predictions = model.schema.task().exported().doubt(model, predictions, excess);
        }
        let outputs_under =
            |calibration| model.schema.task().exported().outputs(model, calibration, predictions, self.level);
        let mut outputs = outputs_under(&model.calibration);
        for (blend, is_served) in other_blends(predictor, cells) {
            for (output, other) in outputs.iter_mut().zip(outputs_under(blend.calibration)) {
                if output.element == Element::Double {
                    output.value = is_served.select(other.value, output.value);
                }
            }
        }
        let prefix = model.column_prefix(self.models.len());
        outputs.iter().for_each(|output| declare(output.value, &format!("{prefix}{}", output.name), output.element));
        Ok(())
    }

    /// Adds the status, and gives the file.
    pub fn finish(self) -> Result<Vec<u8>> {
        let mut flags = Vec::new();
        for model in self.models {
            let cells = cells(&self.graph, model)?;
            flags.push(match &model.familiar {
                Some(Familiar::Rows(known) | Familiar::Mixed(known, _)) => {
                    known.export_cautions(model.schema.input.columns(), cells)
                }
                _ => cells.column(0).exceeds(f64::INFINITY),
            });
        }
        let is_unfamiliar = Value::joined(&flags, 1).any(1);
        let statuses = self.graph.texts(&["ok", "unfamiliar"].map(String::from));
        declare(statuses.rows_at(is_unfamiliar), "status", Element::String);
        self.graph.into_bytes()
    }
}

/// Refuses a model of anything but a table, and one that reads a table's texts.
fn require_exportable(model: &Model) -> Result<()> {
    if matches!(model.schema.input, Input::Table(_)) {
        return Ok(());
    }
    if let texts @ [_, ..] = model.schema.input.text_columns() {
        if !model.reads_texts_of_rows() {
            return Ok(());
        }
        let problem = format!("this model reads the free text in {}, which cannot be exported", list(texts));
        return Err(Error::input(format!("{problem}; leave that out with {IGNORE}, and train again")));
    }
    let kind = model.schema.input.blanks(0).field().kind();
    let problem =
        format!("this is a model of {kind}, and only models of numbers, dates and categories can be exported");
    Err(Error::input(format!("{problem}; `{}` gives other programs its predictions", command("serve"))))
}

fn declare(value: Value, name: &str, element: Element) {
    let given = value.output(name, element);
    if given != name {
        warning!("output_renamed", format!("the output {name:?} is called {given:?}, since a column has its name"));
    }
}

/// The model's blends besides its own, each with whether it serves each row.
fn other_blends<'p, 'g>(predictor: &'p Predictor, cells: Value<'g>) -> Vec<(Blend<'p>, Value<'g>)> {
    let Some(novelty) = &predictor.model.novelty else { return Vec::new() };
    let splits = splits(novelty, cells);
    let blends = novelty.blends.iter().zip(&predictor.on_device.other_runners).map(|(other, runners)| {
        let blend = Blend { members: &other.members, runners, calibration: &other.calibration };
        (blend, splits.equals(code(other.split)))
    });
    blends.collect()
}

/// A graph cannot cheaply branch by row, so every blend predicts every row.
fn by_kind_of_row<'g>(predictor: &Predictor, cells: Value<'g>) -> Result<Value<'g>> {
    let model = predictor.model;
    let target = model.schema.task().exported();
    let trunk_features = model.trunk.as_ref().map(|trunk| trunk.network.export(&trunk.arrays, cells)).transpose()?;
    let predict = |blend: Blend| {
        let predictions = target.calibrate(blend.calibration, blend.export(cells, trunk_features)?);
        predictions.ok_or_else(|| Error::input("the model's calibration does not suit its target; train it again"))
    };
    let mut predictions = predict(predictor.own_blend())?;
    for (blend, is_served) in other_blends(predictor, cells) {
        predictions = is_served.select(predict(blend)?, predictions);
    }
    let period = model.novelty.as_ref().and_then(|novelty| novelty.period.as_ref());
    Ok(period.map_or(predictions, |period| target.widen(predictions, widening(period, cells))))
}

/// Predicts each incomplete row once for each stand-in, and pools those guesses.
fn imputed<'g>(
    predictor: &Predictor,
    known: &KnownColumns,
    cells: Value<'g>,
    predictions: Value<'g>,
) -> Result<Value<'g>> {
    let graph = cells.graph;
    let task = predictor.model.schema.task();
    let columns = known.0.len();
    let is_imputed = graph.flags(known.0.iter().map(|column| task.predicted().imputes(column.blank_share)));
    let is_incomplete = cells.is_nan().and(is_imputed).any(1);
    // A blank row goes first. Complete rows point to it, and it keeps the tensors from being empty.
    let blank = graph.numbers(&[1, columns], vec![f64::NAN; columns]);
    let incomplete = Value::joined(&[blank, cells.rows_where(is_incomplete)], 0).reshaped(&[0, 1, columns as i64]);
    let stand_ins = (0..STAND_INS).flat_map(|k| known.0.iter().map(move |column| column.stand_ins[k]));
    let filled =
        incomplete.is_nan().and(is_imputed).select(graph.numbers(&[STAND_INS, columns], stand_ins), incomplete);
    let guesses = by_kind_of_row(predictor, filled.reshaped(&[-1, columns as i64]))?;
    let guesses = guesses.reshaped(&[-1, STAND_INS as i64, task.exported().width(predictor.model) as i64]);
    let positions = is_incomplete.doubles().running_sum(0) * is_incomplete.doubles();
    Ok(is_incomplete.select(task.exported().pool(predictions, guesses.rows_at(positions)), predictions))
}

fn code(split: SplitKind) -> f64 {
    f64::from(split as u8)
}

/// The [`code`] of each row's [`Novelty::split_of`].
fn splits<'g>(novelty: &Novelty, cells: Value<'g>) -> Value<'g> {
    let mut splits = cells.column(0).is_nan().doubles().zeros() + code(novelty.usual);
    if let Some(period) = &novelty.period {
        splits = gaps(period, cells).exceeds(0.0).select(code(SplitKind::Later), splits);
    }
    novelty.groups.as_ref().map_or(splits, |groups| is_known(groups, cells).select(splits, code(SplitKind::Group)))
}

fn is_known<'g>(KnownGroups { columns, reaches, centres }: &KnownGroups, cells: Value<'g>) -> Value<'g> {
    let own = cells.columns(columns.iter().copied()).reshaped(&[0, 1, columns.len() as i64]);
    let centres = cells.graph.numbers(&[centres.len(), columns.len()], centres.concat());
    let is_near = (own - centres).abs().is_at_most(cells.graph.vector(reaches.iter().copied()));
    is_near.negated().any(2).negated().any(1).reshaped(&[0, 1])
}

/// How long before or after the period each row lies. A row without a time gets the gap that was tested.
fn gaps<'g>(period: &KnownPeriod, cells: Value<'g>) -> Value<'g> {
    let time = cells.column(period.column);
    time.is_nan().select(period.tested_gap, (time - time.clamp(period.span[0], period.span[1])).abs())
}

/// Mirrors [`KnownPeriod::widening`].
fn widening<'g>(period: &KnownPeriod, cells: Value<'g>) -> Value<'g> {
    let gaps = gaps(period, cells);
    let further = (gaps / period.tested_gap - 1.0).clamp(0.0, MOST_TESTED_GAPS);
    gaps.equals(0.0).select(1.0, (further * period.drift_share + 1.0).sqrt() * period.least_widening)
}
