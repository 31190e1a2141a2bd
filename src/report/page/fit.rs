//! The report's pictures of how predictions meet labels.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::wording::{percent, shell_word};
use crate::Result;
use crate::metrics::Estimate;
use crate::model::Model;
use crate::report::plot::{Curve, Plot, colour};
use crate::run::{Outcome, Verdict};

/// The share of truths that the report's intervals should hold.
pub(super) const LEVEL: f64 = 0.9;
const MOST_DOTS: usize = 1000;
const WIDEST_MATRIX: usize = 20;
/// A class is named as the weakest if it has this many labels, and under this share of the accuracy as its recall.
const FEWEST_TO_JUDGE: usize = 3;
const WEAK_RECALL: f64 = 0.75;
pub(super) const UNKNOWN: &str = "(unknown class)";

/// `calibrated_on` says whether the model's uncertainty was fitted to these very verdicts.
pub(super) fn section(model: &Model, verdicts: &[Verdict], calibrated_on: bool) -> Result<Value> {
    if model.schema().classes.is_some() { classes(model, verdicts) } else { numbers(model, verdicts, calibrated_on) }
}

fn numbers(model: &Model, verdicts: &[Verdict], calibrated_on: bool) -> Result<Value> {
    let pairs = Vec::from_iter(verdicts.iter().filter_map(Verdict::number));
    let holds = |&(label, estimate): &(f64, Estimate), level: f64| {
        model.interval(estimate, level).is_some_and(|[low, high]| (low..=high).contains(&label))
    };
    let coverage = |level: f64| pairs.iter().filter(|pair| holds(pair, level)).count() as f64 / pairs.len() as f64;
    let dot = |&(label, estimate): &(f64, Estimate)| {
        (([label, estimate.mean], model.interval(estimate, LEVEL).filter(|_| pairs.len() <= 200)), colour(0))
    };
    let dots = pairs.iter().step_by(pairs.len().div_ceil(MOST_DOTS).max(1)).map(dot).collect();
    let calibration = if calibrated_on {
        // Over all these labels, every level holds its share by construction. Within a range of predictions it need not.
        let bins = binned_rates(pairs.iter().map(|pair| [pair.1.mean, f64::from(holds(pair, LEVEL))]).collect(), 2);
        let aim = Vec::from_iter(bins.first().into_iter().chain(bins.last()).map(|([x, _], _)| ([*x, LEVEL], None)));
        let lines = vec![("held-out labels".into(), bins), ("the aim".into(), aim)];
        Plot { lines, ..Plot::new("size of the prediction", "share inside the 90% interval") }
    } else {
        let levels = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95].map(|level| ([level, coverage(level)], None));
        let lines = vec![(String::new(), levels.into())];
        Plot { lines, diagonal: true, ..Plot::new("level of the interval", "share of truths inside") }
    };
    Ok(json!({
        "scatter": Plot { dots, diagonal: true, ..Plot::new("true", "predicted") }.svg()?,
        "calibration": calibration.svg()?,
        "coverage": percent(coverage(LEVEL)),
    }))
}

fn classes(model: &Model, verdicts: &[Verdict]) -> Result<Value> {
    let (mut counts, mut hits) = (BTreeMap::<(&str, &str), usize>::new(), Vec::new());
    for verdict in verdicts {
        if let Outcome::Class { label, prediction, confidence, .. } = &verdict.outcome {
            *counts.entry((label.as_deref().unwrap_or(UNKNOWN), prediction)).or_default() += 1;
            hits.push([*confidence, f64::from(label.as_ref() == Some(prediction))]);
        }
    }
    let lines = vec![(String::new(), binned_rates(hits, 1))];
    let ends = [0.0, 1.0].map(|end| (([end; 2], None), plotters::style::WHITE)).into();
    let calibration = Plot { lines, dots: ends, diagonal: true, ..Plot::new("confidence", "accuracy") }.svg()?;

    let names = Vec::from_iter(model.schema().classes.iter().flatten().map(String::as_str));
    let mut section = per_class(&names, &counts);
    section["calibration"] = calibration.into();
    if names.len() > WIDEST_MATRIX {
        let mut mistakes = Vec::from_iter(counts.into_iter().filter(|((label, prediction), _)| label != prediction));
        mistakes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        mistakes.truncate(WIDEST_MATRIX);
        section["confusions"] = json!(mistakes);
        return Ok(section);
    }
    let row = |&label: &&str| {
        let cells = Vec::from_iter(names.iter().map(|&name| counts.get(&(label, name)).copied().unwrap_or(0)));
        let total = Some(cells.iter().sum::<usize>()).filter(|&total| total > 0 || label != UNKNOWN)?.max(1);
        let cell = |(&count, &name): (&usize, &&str)| json!([count, count as f64 / total as f64, name == label]);
        Some(json!({ "name": label, "cells": Vec::from_iter(cells.iter().zip(&names).map(cell)) }))
    };
    let matrix = Vec::from_iter(names.iter().chain(&[UNKNOWN]).filter_map(row));
    (section["classes"], section["matrix"]) = (json!(names), json!(matrix));
    Ok(section)
}

/// Each class's precision and recall, from the `counts` of each pair of a true class and a predicted one. Of many classes,
/// only the hardest are listed.
fn per_class(names: &[&str], counts: &BTreeMap<(&str, &str), usize>) -> Value {
    let (mut labels, mut named) = (BTreeMap::<&str, usize>::new(), BTreeMap::<&str, usize>::new());
    for (&(label, prediction), count) in counts {
        *labels.entry(label).or_default() += count;
        *named.entry(prediction).or_default() += count;
    }
    let right = |name: &str| counts.get(&(name, name)).copied().unwrap_or(0) as f64;
    let share = |name: &str, of: &BTreeMap<&str, usize>| of.get(name).map(|&count| right(name) / count as f64);
    let mut by_recall = names.to_vec();
    by_recall.sort_by(|a, b| share(a, &labels).unwrap_or(2.0).total_cmp(&share(b, &labels).unwrap_or(2.0)));
    let row = |name: &&str| {
        let [precision, recall] = [&named, &labels].map(|of| share(name, of).map(percent));
        json!({
            "name": name,
            "argument": shell_word(name),
            "labels": labels.get(name).unwrap_or(&0),
            "precision": precision,
            "recall": recall,
            "is_mostly_missed": share(name, &labels).is_some_and(|recall| recall < 0.5),
        })
    };
    let accuracy = names.iter().map(|name| right(name)).sum::<f64>() / labels.values().sum::<usize>() as f64;
    let is_weak = |name: &&&str| {
        labels.get(*name) >= Some(&FEWEST_TO_JUDGE) && share(name, &labels) < Some(WEAK_RECALL * accuracy)
    };
    let listed = if names.len() > WIDEST_MATRIX { &by_recall[..WIDEST_MATRIX] } else { names };
    json!({
        "per_class": Vec::from_iter(listed.iter().map(row)),
        "unlisted": names.len() - listed.len(),
        "weakest": by_recall.iter().find(is_weak).map(row),
    })
}

/// The share of hits against a value, such as the confidence, in bins of equal counts, each with its standard error. Each
/// pair is that value, and 1 for a hit or 0 for a miss.
fn binned_rates(mut hits: Vec<[f64; 2]>, fewest_bins: usize) -> Curve {
    hits.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let point = |bin: &[[f64; 2]]| {
        let n = bin.len() as f64;
        let [value, rate] = [0, 1].map(|part| bin.iter().map(|hit| hit[part]).sum::<f64>() / n);
        // Two imagined examples, one right and one wrong, keep the error above zero where all are right.
        let smoothed = (rate * n + 1.0) / (n + 2.0);
        let error = (smoothed * (1.0 - smoothed) / n).sqrt();
        ([value, rate], Some([(rate - error).max(0.0), (rate + error).min(1.0)]))
    };
    hits.chunks(hits.len().div_ceil((hits.len() / 20).clamp(fewest_bins, 10)).max(1)).map(point).collect()
}
