//! The report's views of what a model makes of its data: a map of the features, and the columns that matter.

use plotters::style::RGBColor;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::{Value, json};

use super::plot::{GREY, Plot, colour, shade};
use crate::algorithms::pca::principal_plane;
use crate::data::{Dataset, Examples, Input, Labels, Rows};
use crate::metrics::{mean_with_error, rounded};
use crate::model::{Predictions, Predictor};
use crate::{Key, Result};

/// The map shows at most this many labeled examples, and as many unlabeled ones.
const MOST_MAPPED: usize = 600;
const MOST_NAMED: usize = 12;
/// The most rows that are predicted for all shuffled columns together, and for each.
const MOST_SHUFFLED_ROWS: usize = 40_000;
const MOST_ROWS_PER_COLUMN: usize = 500;
const MOST_SHUFFLED_COLUMNS: usize = 1000;
const MOST_LISTED: usize = 20;

fn sample(all: &[usize], count: usize) -> Vec<usize> {
    all.sample(&mut Key(0).rng(), count).copied().collect()
}

pub(super) fn map(predictor: &Predictor, data: &Dataset) -> Result<Value> {
    let shown = data.select(&[data.unlabeled(), data.labeled()].map(|all| sample(&all, MOST_MAPPED)).concat());
    let (colours, mut legend): (Vec<_>, Vec<_>) = match &shown.labels {
        Labels::Classes(classes) => {
            let names = shown.schema.classes.iter().flatten().take(MOST_NAMED).enumerate();
            let colours = classes.iter().map(|class| class.map_or(GREY, |class| colour(class as usize)));
            (colours.collect(), names.map(|(class, name)| (name.clone(), colour(class))).collect())
        }
        Labels::Values(values) => {
            // Colours go by rank, so that an outlier does not take all the colours.
            let mut sorted = Vec::from_iter(values.iter().flatten().copied());
            sorted.sort_by(f64::total_cmp);
            let of = |value: f64| shade(sorted.partition_point(|&other| other < value) as f64 / sorted.len() as f64);
            let marks = [sorted.first(), sorted.get(sorted.len() / 2), sorted.last()].into_iter().flatten();
            (values.iter().map(|value| value.map_or(GREY, of)).collect(), marks.map(|&v| (rounded(v), of(v))).collect())
        }
    };
    legend.push(("unlabeled".into(), GREY));
    let points = principal_plane(&predictor.features(&shown.examples)?)?;
    let dots = points.into_iter().map(|point| (point, None)).zip(colours).collect();
    let key = |(name, RGBColor(red, green, blue))| json!([name, format!("#{red:02x}{green:02x}{blue:02x}")]);
    Ok(json!({
        "svg": Plot { dots, ..Plot::new("first principal component", "second") }.svg()?,
        "legend": Vec::from_iter(legend.into_iter().map(key)),
    }))
}

/// How far predictions move when one column is shuffled among the rows. It needs no labels, so none can flatter it.
pub(super) fn importance(predictor: &Predictor, data: &Dataset) -> Result<Value> {
    let (Input::Table(columns), Examples::Rows(_)) = (&data.schema.input, &data.examples) else {
        return Ok(Value::Null);
    };
    if columns.len() > MOST_SHUFFLED_COLUMNS {
        log::warn!("the report ranks no columns, as there are over {MOST_SHUFFLED_COLUMNS}");
        return Ok(Value::Null);
    }
    let count = (MOST_SHUFFLED_ROWS / columns.len().max(1)).min(MOST_ROWS_PER_COLUMN);
    let examples = data.examples.select(&sample(&Vec::from_iter(0..data.examples.len()), count));
    let (before, Examples::Rows(rows)) = (predictor.predict(&examples)?, examples) else { return Ok(Value::Null) };
    let mut order = Vec::from_iter(0..rows.len());
    order.shuffle(&mut Key(1).rng());
    let mut moves = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let mut values = rows.values.clone();
        order.iter().enumerate().for_each(|(row, &other)| values[row * rows.columns + index] = rows.row(other)[index]);
        let changes = changes(&before, &predictor.predict(&Examples::Rows(Rows { values, ..rows }))?);
        moves.push((&column.name, mean_with_error(&changes, &order).0));
    }
    moves.sort_by(|a, b| b.1.total_cmp(&a.1));
    let largest = moves.first().map_or(1.0, |first| first.1).max(f64::MIN_POSITIVE);
    let row = |&(name, change): &(&String, f64)| json!([name, rounded(change), (100.0 * change / largest).round()]);
    Ok(moves.iter().take(MOST_LISTED).map(row).collect())
}

/// How far each prediction has moved: in the target's unit, or as the probability that has moved to other classes.
fn changes(before: &Predictions, after: &Predictions) -> Vec<f64> {
    match (before, after) {
        (Predictions::Values(a), Predictions::Values(b)) => {
            a.iter().zip(b).map(|(a, b)| (a.mean - b.mean).abs()).collect()
        }
        (Predictions::Classes(a), Predictions::Classes(b)) => {
            a.iter().zip(b).map(|(a, b)| a.iter().zip(b).map(|(a, b)| (a - b).abs() / 2.0).sum()).collect()
        }
        _ => Vec::new(),
    }
}
