//! How the prediction follows a column, and a pair of them: its mean over some rows, with that column set to one value
//! after another. Friedman (2001) calls this partial dependence.

use serde_json::{Value, json};

use super::columns::Ranking;
use super::wording::{percent, roughly};
use crate::Result;
use crate::data::{Column, ColumnKind, Rows};
use crate::model::{Model, Predictions, Predictor};
use crate::ordering::OrderBy;
use crate::report::plot::{Curve, Plot, Ticks};

/// How many columns get a curve, how many curves are drawn, and how many columns are searched for an interacting pair.
const MOST_CURVES: usize = 20;
const MOST_DRAWN: usize = 6;
const MOST_PAIRED: usize = 5;
/// In a table with more columns than this, only the drawn columns get a curve.
const MOST_COLUMNS_FOR_ALL: usize = 200;
const POINTS: usize = 13;
const MOST_LEVELS: usize = 6;
/// A column is not drawn if its importance is below this share of the top column's. An interaction below this share is
/// called slight, and below a fifth of it is not drawn.
const LEAST_SHARE: f64 = 0.05;
const SIZE: [u32; 2] = [400, 280];

/// The prediction along one column. For classes, it is the probability of the class that the column changes most.
pub(super) struct Effect {
    column: usize,
    class: Option<usize>,
    curve: Curve,
}

/// Up to `count` values of a column: its commonest levels, or quantiles that leave out its tails.
fn grid(Ranking { columns, rows, .. }: &Ranking, column: usize, count: usize) -> Vec<f64> {
    let mut cells = Vec::from_iter((0..rows.len()).map(|i| rows.row(i)[column]).filter(|cell| !cell.is_nan()));
    cells.sort_by(f64::total_cmp);
    let mut runs = Vec::from_iter(cells.chunk_by(|a, b| a == b));
    if matches!(columns[column].kind, ColumnKind::Category(_)) {
        runs.order_by_key(|run| std::cmp::Reverse(run.len()));
        runs.truncate(count.min(MOST_LEVELS));
        runs.order_by(|a, b| a[0].total_cmp(&b[0]));
    }
    let distinct = Vec::from_iter(runs.iter().map(|run| run[0]));
    if distinct.len() <= count {
        return distinct;
    }
    let quantiles = |cells: &[f64]| {
        let share = |i: usize| (i as f64 + 0.3) / (count as f64 - 0.4);
        let mut values = Vec::from_iter((0..count).map(|i| cells[(share(i) * cells.len() as f64) as usize]));
        values.dedup();
        values
    };
    // If one value fills nearly the whole column, take quantiles of the distinct values instead.
    let values = quantiles(&cells);
    if values.len() > 2 { values } else { quantiles(&distinct) }
}

/// The predictions for the `rows` under each of the `settings` of these `columns`, one setting after another.
fn predict_with(
    predictor: &Predictor,
    ranking: &Ranking,
    rows: &Rows,
    columns: &[usize],
    settings: &[Vec<f64>],
) -> Result<Predictions> {
    let mut values = rows.values.repeat(settings.len());
    for (index, row) in values.chunks_mut(rows.columns).enumerate() {
        columns.iter().zip(&settings[index / rows.len()]).for_each(|(&column, &value)| row[column] = value);
    }
    ranking.predict(predictor, rows.len(), Rows { columns: rows.columns, values })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn range(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
}

/// The mean predicted number, or the mean probability of a `class`, for each block of `rows` predictions.
fn block_means(predictions: &Predictions, class: Option<usize>, rows: usize) -> Vec<f64> {
    let outputs = Vec::from_iter((0..predictions.len()).map(|i| predictions.outputs(i)[class.unwrap_or(0)]));
    outputs.chunks(rows).map(mean).collect()
}

/// The curves of the leading columns, in their order.
pub(super) fn of(predictor: &Predictor, ranking: &Ranking) -> Result<Vec<Effect>> {
    let count =
        ranking.order.len().min(if ranking.columns.len() > MOST_COLUMNS_FOR_ALL { MOST_DRAWN } else { MOST_CURVES });
    let rows = &ranking.rows_for(count * POINTS);
    let model = predictor.model;
    let effect = |&(column, _): &(usize, f64)| {
        let values = grid(ranking, column, POINTS);
        let predictions =
            predict_with(predictor, ranking, rows, &[column], &Vec::from_iter(values.iter().map(|&it| vec![it])))?;
        let means = |class| block_means(&predictions, class, rows.len());
        // Of two classes, each changes as much as the other. The second is usually the "yes".
        let classes = model.schema().class_names().len();
        let swing = |class: usize| range(means(Some(class)).into_iter());
        let class = (usize::from(classes == 2 && model.tag_threshold().is_none())..classes)
            .max_by(|&a, &b| swing(a).total_cmp(&swing(b)));
        let band = |first| model.pictured().band(model, &predictions, first..first + rows.len(), class.unwrap_or(0));
        let points = values.iter().zip(means(class)).zip((0..).step_by(rows.len()).map(band));
        Ok(Effect { column, class, curve: points.map(|((&x, y), band)| ([x, y], Some(band))).collect() })
    };
    ranking.order[..count].iter().map(effect).collect()
}

fn class_name(model: &Model, class: Option<usize>) -> Option<&String> {
    model.schema().classes.as_ref()?.get(class?)
}

/// Each ranked column's name and importance, and the points of its curve if it has one.
pub(super) fn facts(model: &Model, Ranking { columns, order, texts, .. }: &Ranking, effects: &[Effect]) -> Vec<Value> {
    let fact = |(rank, &(column, importance)): (usize, &(usize, f64))| {
        let column = &columns[column];
        let effect = effects.get(rank);
        let point = |&([x, y], band): &([f64; 2], Option<[f64; 2]>)| {
            let value = crate::report::cells::cell(column, x);
            let [lower, upper] = band.unwrap_or([y; 2]);
            json!({ "value": value, "prediction": y, "lower": lower, "upper": upper })
        };
        let points = Vec::from_iter(effect.iter().flat_map(|effect| effect.curve.iter().map(point)));
        let mut fact = json!({ "name": column.name, "importance": importance, "effect": points });
        class_name(model, effect.and_then(|it| it.class)).into_iter().for_each(|name| fact["class"] = json!(name));
        fact
    };
    let of_texts =
        texts.iter().map(|(name, importance)| json!({ "name": name, "importance": importance, "effect": [] }));
    let mut all = Vec::from_iter(order.iter().enumerate().map(fact).chain(of_texts));
    let importance = |fact: &Value| fact["importance"].as_f64().unwrap_or_default();
    all.order_by(|a, b| importance(b).total_cmp(&importance(a)));
    all
}

/// A value of a column, with the digits that tell it from the others on its `curve`.
fn show(column: &Column, value: f64, curve: &[f64]) -> String {
    if column.kind == ColumnKind::Number {
        let text = crate::metrics::rounded_for(value, range(curve.iter().copied()));
        text.parse().map_or(roughly(value), |it: f64| column.kind.show(it))
    } else {
        column.cell(value).unwrap_or_default()
    }
}

/// Lines along a column. Levels are put side by side, in their order on the lines.
fn plot(model: &Model, column: &Column, class: Option<usize>, mut lines: Vec<(String, Curve)>) -> Plot {
    let ticks = match column.kind {
        ColumnKind::Number => Ticks::Numbers,
        ColumnKind::Date { .. } => Ticks::Dates,
        ColumnKind::Boolean | ColumnKind::Category(_) => {
            let names = lines[0].1.iter().map(|([x, _], _)| show(column, *x, &[])).collect();
            for (i, ([x, _], _)) in lines.iter_mut().flat_map(|line| line.1.iter_mut().enumerate()) {
                *x = i as f64;
            }
            Ticks::Levels(names)
        }
    };
    let target = model.schema().target.clone().unwrap_or("prediction".into());
    let up = class_name(model, class).map_or(target, |name| format!("chance of “{name}”"));
    Plot { lines, ticks, size: SIZE, has_bands: true, ..Plot::new(&column.name, &up) }
}

/// What a curve does, as the end of a sentence about the prediction.
fn in_words(column: &Column, Effect { class, curve, .. }: &Effect) -> String {
    let points = Vec::from_iter(curve.iter().map(|point| point.0));
    let by_height = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
    let (Some(low), Some(high)) = (points.iter().min_by(by_height), points.iter().max_by(by_height)) else {
        return String::new();
    };
    let first = points[0];
    let last = points[points.len() - 1];
    let swing = high[1] - low[1];
    let size = |change: f64| {
        if class.is_some() { percent(change.abs()).replace('%', " points") } else { roughly(change.abs()) }
    };
    let stands_out = |peak: &[f64; 2]| [first, last].iter().all(|end| (end[1] - peak[1]).abs() > 0.25 * swing);
    let at = |point: &[f64; 2]| show(column, point[0], &[first[0], last[0]]);
    match column.kind {
        ColumnKind::Boolean | ColumnKind::Category(_) => {
            format!("is {} higher for {} than for {}", size(swing), at(high), at(low))
        }
        _ if stands_out(high) => format!("peaks near {}, {} above its lowest", at(high), size(swing)),
        _ if stands_out(low) => format!("dips near {}, {} below its highest", at(low), size(swing)),
        _ => {
            let verb = if last[1] > first[1] { "rises" } else { "falls" };
            format!("{verb} by {} as this goes from {} to {}", size(last[1] - first[1]), at(&first), at(&last))
        }
    }
}

pub(super) fn section(predictor: &Predictor, ranking: &Ranking, effects: &[Effect]) -> Result<Value> {
    let least = LEAST_SHARE * ranking.order.first().map_or(0.0, |first| first.1);
    let drawn = effects.iter().zip(&ranking.order).filter(|(effect, it)| it.1 > least && effect.curve.len() > 1);
    let drawn = Vec::from_iter(drawn.map(|(effect, _)| effect).take(MOST_DRAWN));
    // One vertical axis for all shows which column does more.
    let heights = Vec::from_iter(drawn.iter().flat_map(|it| &it.curve).filter_map(|point| point.1).flatten());
    let panel = |effect: &&Effect| {
        let column = &ranking.columns[effect.column];
        let plot = plot(predictor.model, column, effect.class, vec![(String::new(), effect.curve.clone())]);
        let subject = plot.labels[1].clone();
        let svg = Plot { heights: heights.clone(), ..plot }.svg()?;
        Ok(json!({ "name": column.name, "subject": subject, "words": in_words(column, effect), "svg": svg }))
    };
    let panels = drawn.iter().map(panel).collect::<Result<Vec<_>>>()?;
    let interaction = interaction(predictor, ranking, &drawn[..drawn.len().min(MOST_PAIRED)], least)?;
    Ok(json!({ "panels": panels, "interaction": interaction }))
}

/// The pair of columns whose joint effect is furthest from the sum of their separate effects. Null if no pair interacts
/// much.
fn interaction(predictor: &Predictor, ranking: &Ranking, effects: &[&Effect], least: f64) -> Result<Value> {
    let pairs = Vec::from_iter((0..effects.len()).flat_map(|b| (0..b).map(move |a| [effects[a], effects[b]])));
    let rows = &ranking.rows_for(pairs.len() * 5 * 3);
    let mut strongest = (least / 5.0, Value::Null);
    for mut pair in pairs {
        // A number goes along the axis, and a category gets the lines.
        pair.order_by_key(|effect| ranking.columns[effect.column].kind != ColumnKind::Number);
        let [along, across] = pair.map(|effect| effect.column);
        let class = pair[0].class;
        let xs = grid(ranking, along, 5);
        let others = grid(ranking, across, 3);
        let settings = Vec::from_iter(others.iter().flat_map(|&other| xs.iter().map(move |&x| vec![x, other])));
        let predictions = predict_with(predictor, ranking, rows, &[along, across], &settings)?;
        let means = block_means(&predictions, class, rows.len());
        let lines = Vec::from_iter(means.chunks(xs.len()));
        let at_x = |x: usize| lines.iter().map(|line| line[x]).sum::<f64>() / lines.len() as f64;
        let residual =
            |(i, value): (usize, &f64)| (value - mean(lines[i / xs.len()]) - at_x(i % xs.len()) + mean(&means)).abs();
        let strength = mean(&Vec::from_iter(means.iter().enumerate().map(residual)));
        if strength > strongest.0 {
            let [along, across] = [along, across].map(|column| &ranking.columns[column]);
            let line = |(line, &other): (&&[f64], &f64)| {
                let name = format!("{}: {}", across.name, show(across, other, &others));
                (name, xs.iter().zip(*line).map(|(&x, &y)| ([x, y], None)).collect())
            };
            let lines = lines.iter().zip(&others).map(line).collect();
            let svg = Plot { size: Plot::USUAL_SIZE, ..plot(predictor.model, along, class, lines) }.svg()?;
            let pair = json!({ "along": along.name, "across": across.name, "is_slight": strength < least, "svg": svg });
            strongest = (strength, pair);
        }
    }
    Ok(strongest.1)
}
