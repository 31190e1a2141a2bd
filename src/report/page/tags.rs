//! How the report shows tags.

use std::ops::Range;

use plotters::style::RGBColor;
use serde_json::{Value, json};

use super::pictured::{Card, Pictured};
use super::reliability::binned_rates;
use super::wording::{percent, shell_word};
use crate::Result;
use crate::data::{Classes, Dataset, Tags, join_tags};
use crate::metrics::{Surprise, TagCounts, TagScorer, chance_of_all_tags, constant_f1, mean_with_error, ranked};
use crate::model::{Model, Predictions};
use crate::ordering::OrderBy;
use crate::report::plot::Plot;

use crate::run::{Outcome, Verdict};

const MOST_LISTED: usize = 50;
/// Most pairs of an example and a tag are plainly false, and would fill every bin of the calibration plot.
const LEAST_PLOTTED: f64 = 0.05;
const UNKNOWN: &str = "(unknown tag)";

/// A verdict's true tags by their positions among the model's, and its probabilities.
fn truth_and_probabilities(model: &Model, verdict: &Verdict) -> Option<(Vec<u32>, Vec<f64>)> {
    let Outcome::Tags { label, probabilities, .. } = &verdict.outcome else { return None };
    let names = (0..).zip(model.schema().class_names());
    let truth = names.filter(|(_, name)| label.iter().flatten().any(|tag| tag == *name)).map(|(tag, _)| tag);
    Some((truth.collect(), probabilities.iter().copied().map(f64::from).collect()))
}

impl Pictured for Tags {
    fn score(&self, verdicts: &[Verdict]) -> [f64; 3] {
        let parts = TagCounts::parts_of_f1(&Vec::from_iter(verdicts.iter().filter_map(Verdict::tag_counts)));
        let (score, error) = mean_with_error(&parts, &Vec::from_iter(0..parts.len()));
        let truths = verdicts
            .iter()
            .map(|verdict| if let Outcome::Tags { label, .. } = &verdict.outcome { &label[..] } else { &[] });
        [score, error, constant_f1(truths)]
    }

    fn fit(&self, model: &Model, verdicts: &[Verdict], _: bool) -> Result<Value> {
        let mut scorer = TagScorer::new(model.schema().class_names(), model.tag_threshold().unwrap_or_default());
        let mut hits = Vec::new();
        for (truth, probabilities) in verdicts.iter().filter_map(|verdict| truth_and_probabilities(model, verdict)) {
            scorer.add(&truth, &probabilities);
            let pairs = (0..).zip(probabilities).filter(|&(_, probability)| probability >= LEAST_PLOTTED);
            hits.extend(pairs.map(|(tag, probability)| [probability, f64::from(truth.contains(&tag))]));
        }
        let lines = vec![(String::new(), binned_rates(hits, 1))];
        let ends = [0.0, 1.0].map(|end| (([end; 2], None), plotters::style::WHITE)).into();
        let calibration =
            Plot { lines, dots: ends, diagonal: true, ..Plot::new("probability of a tag", "share that is true") }
                .svg()?;

        let mut tags = Vec::from_iter(scorer.scores().per_class);
        tags.order_by_key(|(_, scores)| std::cmp::Reverse(scores.count));
        let rows = tags.iter().take(MOST_LISTED).map(|(name, scores)| {
            let [precision, recall] = [scores.precision, scores.recall].map(|share| share.map(percent));
            json!({ "name": name, "argument": shell_word(name), "labels": scores.count, "precision": precision, "recall": recall })
        });
        let unlisted = tags.len().saturating_sub(MOST_LISTED);
        Ok(json!({ "per_class": Vec::from_iter(rows), "unlisted": unlisted, "calibration": calibration }))
    }

    fn surprise(&self, model: &Model, verdict: &Verdict) -> Option<Surprise> {
        truth_and_probabilities(model, verdict).map(|(truth, probabilities)| Surprise::of_tags(&truth, &probabilities))
    }

    fn verdict_in_words(&self, model: &Model, verdict: &Verdict) -> Option<[String; 3]> {
        let Outcome::Tags { label, prediction, .. } = &verdict.outcome else { return None };
        let confidence = chance_of_all_tags(&truth_and_probabilities(model, verdict)?.1, model.tag_threshold()?);
        Some([
            join_tags(label.iter().map(|tag| tag.as_deref().unwrap_or(UNKNOWN))),
            join_tags(prediction),
            percent(confidence),
        ])
    }

    fn card(&self, model: &Model, predictions: &Predictions, i: usize) -> Card {
        let probabilities = predictions.outputs(i);
        let sureness = chance_of_all_tags(probabilities, model.tag_threshold().unwrap_or_default());
        Card {
            sureness,
            group: ranked(probabilities)[0],
            prediction: join_tags(model.tags(probabilities)),
            doubt: percent(sureness),
        }
    }

    /// An example has the colour of its first tag.
    fn colours(&self, model: &Model, shown: &Dataset) -> (Vec<RGBColor>, Vec<(String, RGBColor)>) {
        Classes.colours(model, shown)
    }

    /// The change of the tag that changes most.
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }

    fn band(&self, model: &Model, predictions: &Predictions, rows: Range<usize>, tag: usize) -> [f64; 2] {
        Classes.band(model, predictions, rows, tag)
    }

    fn leanings(&self, model: &Model, predictions: &Predictions) -> (Vec<String>, Vec<Vec<f64>>) {
        Classes.leanings(model, predictions)
    }
}
