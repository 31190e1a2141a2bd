//! How the report shows classes.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use plotters::style::RGBColor;
use serde_json::{Value, json};

use super::pictured::{Card, Pictured};
use super::reliability::binned_rates;
use super::wording::{percent, shell_word};
use crate::Result;
use crate::data::{Classes, Dataset};
use crate::metrics::{Surprise, accuracy_error, ranked};
use crate::model::{Model, Predictions};
use crate::ordering::OrderBy;
use crate::report::plot::{GREY, Plot, colour};
use crate::run::{Outcome, Verdict};

const WIDEST_MATRIX: usize = 20;
/// A class is named as the weakest only if it has `FEWEST_TO_JUDGE` labels, and its recall is below `WEAK_RECALL` times
/// the accuracy.
const FEWEST_TO_JUDGE: usize = 3;
const WEAK_RECALL: f64 = 0.75;
const UNKNOWN: &str = "(unknown class)";
const MOST_NAMED: usize = 12;

impl Pictured for Classes {
    fn score(&self, verdicts: &[Verdict]) -> [f64; 3] {
        let n = verdicts.len() as f64;
        let mut shares = HashMap::new();
        for verdict in verdicts {
            let Outcome::Class { label, .. } = &verdict.outcome else { continue };
            *shares.entry(label).or_insert(0.0) += 1.0 / n;
        }
        let accuracy = verdicts.iter().filter(|verdict| verdict.badness() == 0.0).count() as f64 / n;
        [accuracy, accuracy_error(accuracy, n), shares.into_values().fold(0.0, f64::max)]
    }

    fn fit(&self, model: &Model, verdicts: &[Verdict], _: bool) -> Result<Value> {
        let mut counts = BTreeMap::<(&str, &str), usize>::new();
        let mut hits = Vec::new();
        for verdict in verdicts {
            if let Outcome::Class { label, prediction, confidence, .. } = &verdict.outcome {
                *counts.entry((label.as_deref().unwrap_or(UNKNOWN), prediction)).or_default() += 1;
                hits.push([*confidence, f64::from(label.as_ref() == Some(prediction))]);
            }
        }
        let lines = vec![(String::new(), binned_rates(hits, 1))];
        let ends = [0.0, 1.0].map(|end| (([end; 2], None), plotters::style::WHITE)).into();
        let calibration = Plot { lines, dots: ends, diagonal: true, ..Plot::new("confidence", "accuracy") }.svg()?;

        let names = Vec::from_iter(model.schema().class_names().iter().map(String::as_str));
        let mut section = per_class(&names, &counts);
        section["calibration"] = calibration.into();
        if names.len() > WIDEST_MATRIX {
            let mut mistakes =
                Vec::from_iter(counts.into_iter().filter(|((label, prediction), _)| label != prediction));
            mistakes.order_by_key(|&(_, count)| std::cmp::Reverse(count));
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
        section["classes"] = json!(names);
        section["matrix"] = json!(matrix);
        Ok(section)
    }

    fn surprise(&self, model: &Model, verdict: &Verdict) -> Option<Surprise> {
        let Outcome::Class { label: Some(_), confidence, chance, .. } = verdict.outcome else { return None };
        let at_most = if verdict.badness() > 0.0 { 1.0 - confidence } else { confidence };
        Some(Surprise::of_class(chance.unwrap_or(at_most), model.schema().outputs()))
    }

    fn verdict_in_words(&self, _: &Model, verdict: &Verdict) -> Option<[String; 3]> {
        let Outcome::Class { label, prediction, confidence, .. } = verdict.outcome.clone() else { return None };
        Some([label.unwrap_or(UNKNOWN.into()), prediction, percent(confidence)])
    }

    fn card(&self, model: &Model, predictions: &Predictions, i: usize) -> Card {
        let best = ranked(predictions.outputs(i))[0];
        let confidence = predictions.outputs(i)[best];
        let prediction = model.schema().class_names()[best].clone();
        Card { sureness: confidence, group: best, prediction, doubt: percent(confidence) }
    }

    fn colours(&self, _: &Model, shown: &Dataset) -> (Vec<RGBColor>, Vec<(String, RGBColor)>) {
        let names = shown.schema.class_names().iter().take(MOST_NAMED).enumerate();
        let colours = (0..shown.examples.len())
            .map(|i| shown.labels.classes(i).and_then(<[u32]>::first).map_or(GREY, |&it| colour(it as usize)));
        (colours.collect(), names.map(|(class, name)| (name.clone(), colour(class))).collect())
    }

    /// The probability that goes to other classes.
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| (a - b).abs() / 2.0).sum()
    }

    /// The middle half of the rows' probabilities, stretched to hold their mean.
    fn band(&self, _: &Model, predictions: &Predictions, rows: Range<usize>, class: usize) -> [f64; 2] {
        let mut own = Vec::from_iter(rows.map(|i| predictions.outputs(i)[class]));
        own.sort_by(f64::total_cmp);
        let mean = own.iter().sum::<f64>() / own.len() as f64;
        [own[own.len() / 4].min(mean), own[3 * own.len() / 4].max(mean)]
    }

    fn leanings(&self, model: &Model, predictions: &Predictions) -> (Vec<String>, Vec<Vec<f64>>) {
        (model.schema().class_names().into(), predictions.probabilities().into())
    }
}

/// Each class's precision and recall, from the `counts` of each pair of a true class and a predicted one. Of many
/// classes, only the hardest are listed.
fn per_class(names: &[&str], counts: &BTreeMap<(&str, &str), usize>) -> Value {
    let mut labels = BTreeMap::<&str, usize>::new();
    let mut named = BTreeMap::<&str, usize>::new();
    for (&(label, prediction), count) in counts {
        *labels.entry(label).or_default() += count;
        *named.entry(prediction).or_default() += count;
    }
    let right = |name: &str| counts.get(&(name, name)).copied().unwrap_or(0) as f64;
    let share = |name: &str, of: &BTreeMap<&str, usize>| of.get(name).map(|&count| right(name) / count as f64);
    let mut by_recall = names.to_vec();
    by_recall.order_by(|a, b| share(a, &labels).unwrap_or(2.0).total_cmp(&share(b, &labels).unwrap_or(2.0)));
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

/// The mean recall of the classes.
#[derive(Clone, Copy)]
pub struct Balanced {
    pub score: f64,
    pub standard_error: f64,
    pub constant: f64,
}

impl Balanced {
    /// `None` for numbers, and for a single class.
    pub fn of(verdicts: &[Verdict]) -> Option<Self> {
        let mut hits_and_counts = BTreeMap::<_, [f64; 2]>::new();
        for verdict in verdicts {
            let Outcome::Class { label, .. } = &verdict.outcome else { return None };
            let [hits, count] = hits_and_counts.entry(label).or_default();
            *hits += f64::from(verdict.badness() == 0.0);
            *count += 1.0;
        }
        let classes = Some(hits_and_counts.len() as f64).filter(|&classes| classes > 1.0)?;
        let recalls = hits_and_counts.values().map(|[hits, count]| (hits / count, *count));
        let variance: f64 = recalls.clone().map(|(recall, count)| accuracy_error(recall, count).powi(2)).sum();
        let score = recalls.map(|(recall, _)| recall).sum::<f64>() / classes;
        Some(Self { score, standard_error: variance.sqrt() / classes, constant: classes.recip() })
    }
}
