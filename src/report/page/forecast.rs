//! The report's learning curve, and what it says of more labels.

use serde_json::{Value, json};

use super::wording::plain_score;
use crate::Result;
use crate::metrics::Metric;
use crate::model::Model;
use crate::recipes::{CurvePoint, LearningCurve};
use crate::report::plot::{Curve, Plot};

/// More labels are called worthwhile if twice as many should remove this share of the error.
const WORTHWHILE: f64 = 0.07;

/// `constant` is the score of always predicting the mean or the commonest class.
pub(super) fn section(model: &Model, LearningCurve { past, future }: &LearningCurve, constant: f64) -> Result<Value> {
    let metric = model.metric();
    let Some(now) = past.last() else { return Ok(Value::Null) };
    let line = |points: &mut dyn Iterator<Item = &CurvePoint>| -> Curve {
        points.map(|it| ([it.labels as f64, it.score], Some([it.lower, it.upper]))).collect()
    };
    let lines = vec![
        ("so far".into(), line(&mut past.iter())),
        ("forecast".into(), line(&mut [now].into_iter().chain(future))),
    ];
    let up = match metric {
        Metric::Accuracy => "accuracy",
        Metric::MicroF1 => "micro F1",
        Metric::Rmse => "error (RMSE)",
    };
    let svg = Plot { lines, has_bands: true, ..Plot::new("labels", up) }.svg()?;
    let plainly = |score: f64| plain_score(score, metric);
    let row = |it: &CurvePoint| {
        let range = [it.lower, it.upper].map(plainly);
        json!({ "labels": it.labels, "more": it.labels - now.labels, "score": plainly(it.score), "range": range })
    };
    let twice = future.iter().find(|it| it.labels == 2 * now.labels).unwrap_or(now);
    let gain = metric.lead(twice.score, now.score);
    // Two points of accuracy are worth as much near 50% as a far larger share of the mistakes is near 100%.
    let is_worthwhile = gain >= if metric.is_share() { 0.02 } else { WORTHWHILE * now.score };
    let is_open = if metric.is_share() { twice.lower <= constant } else { twice.upper >= constant };
    let rows = Vec::from_iter([now].into_iter().chain(future).map(row));
    Ok(json!({ "svg": svg, "rows": rows, "twice": row(twice), "is_worthwhile": is_worthwhile, "is_open": is_open }))
}
