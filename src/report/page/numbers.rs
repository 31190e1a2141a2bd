//! How the report shows a number.

use std::ops::Range;

use plotters::style::RGBColor;
use serde_json::{Value, json};

use super::pictured::{Card, LEVEL, Pictured};
use super::reliability::binned_rates;
use super::wording::percent;
use crate::Result;
use crate::data::{Dataset, Numbers, Side, mean_and_spread};
use crate::metrics::{Estimate, Surprise, ranked};
use crate::model::{Model, Predictions};
use crate::report::plot::{GREY, Plot, colour, shade};
use crate::run::{Outcome, Verdict};

const MOST_DOTS: usize = 1000;
/// A normal distribution's interval at the report's level reaches this many standard deviations.
const NORMAL_REACH: f64 = 1.645;

impl Pictured for Numbers {
    fn score(&self, verdicts: &[Verdict]) -> [f64; 3] {
        let truths = Vec::from_iter(verdicts.iter().filter_map(|verdict| Some(verdict.number()?.0)));
        let (mean_square, spread) =
            mean_and_spread(&Vec::from_iter(verdicts.iter().map(|verdict| verdict.badness().powi(2))));
        let rmse = mean_square.sqrt();
        [
            rmse,
            spread / (verdicts.len() as f64).sqrt() / (2.0 * rmse).max(f64::MIN_POSITIVE),
            mean_and_spread(&truths).1,
        ]
    }

    fn fit(&self, model: &Model, verdicts: &[Verdict], calibrated_on: bool) -> Result<Value> {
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
            // Over all these labels, every level holds its share by construction. Within a range of predictions it need
            // not.
            let bins = binned_rates(pairs.iter().map(|pair| [pair.1.mean, f64::from(holds(pair, LEVEL))]).collect(), 2);
            let aim =
                Vec::from_iter(bins.first().into_iter().chain(bins.last()).map(|([x, _], _)| ([*x, LEVEL], None)));
            let lines = vec![("held-out labels".into(), bins), ("the aim".into(), aim)];
            Plot { lines, ..Plot::new("size of the prediction", "share inside the 90% interval") }
        } else {
            let levels =
                [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95].map(|level| ([level, coverage(level)], None));
            let lines = vec![(String::new(), levels.into())];
            Plot { lines, diagonal: true, ..Plot::new("level of the interval", "share of truths inside") }
        };
        Ok(json!({
            "scatter": Plot { dots, diagonal: true, ..Plot::new("true", "predicted") }.svg()?,
            "calibration": calibration.svg()?,
            "coverage": percent(coverage(LEVEL)),
        }))
    }

    fn surprise(&self, model: &Model, verdict: &Verdict) -> Option<Surprise> {
        let (truth, estimate) = verdict.number()?;
        // An interval may reach further on one side, so the error is measured by the side that it lies on.
        let [lower, upper] = ends(model, estimate);
        let reach = if truth > estimate.mean { upper - estimate.mean } else { estimate.mean - lower };
        let std = (reach / NORMAL_REACH).max(estimate.std / 2.0);
        Some(Surprise::of_number(truth - estimate.mean, std, model.label_spread()))
    }

    fn verdict_in_words(&self, model: &Model, verdict: &Verdict) -> Option<[String; 3]> {
        let Outcome::Number { label, prediction, side, .. } = verdict.outcome else { return None };
        let sign = String::from_iter(side.map(Side::symbol));
        let ends = ends(model, verdict.number()?.1);
        Some([format!("{sign}{label}"), model.show(prediction), ends.map(|end| model.show(end)).join(" to ")])
    }

    fn card(&self, model: &Model, predictions: &Predictions, i: usize) -> Card {
        let estimate = predictions.estimates()[i];
        let ends = ends(model, estimate);
        let doubt = ends.map(|end| model.show(end)).join(" to ");
        Card { sureness: ends[0] - ends[1], group: 0, prediction: model.show(estimate.mean), doubt }
    }

    /// Colours go by rank, so that an outlier does not take all the colours.
    fn colours(&self, model: &Model, shown: &Dataset) -> (Vec<RGBColor>, Vec<(String, RGBColor)>) {
        let mut sorted = Vec::from_iter(shown.labels.numbers().iter().flatten().copied());
        sorted.sort_by(f64::total_cmp);
        let of = |value: f64| shade(sorted.partition_point(|&other| other < value) as f64 / sorted.len() as f64);
        let marks = [sorted.first(), sorted.get(sorted.len() / 2), sorted.last()].into_iter().flatten();
        let colours = (0..shown.examples.len()).map(|i| shown.labels.number(i).map_or(GREY, of));
        (colours.collect(), marks.map(|&value| (model.show(value), of(value))).collect())
    }

    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        (a[0] - b[0]).abs()
    }

    /// The mean ends of the rows' intervals.
    fn band(&self, model: &Model, predictions: &Predictions, rows: Range<usize>, _: usize) -> [f64; 2] {
        let all = Vec::from_iter(predictions.estimates()[rows].iter().map(|&estimate| ends(model, estimate)));
        [0, 1].map(|end| all.iter().map(|it| it[end]).sum::<f64>() / all.len() as f64)
    }

    /// An example leans higher or lower by the rank of its prediction.
    fn leanings(&self, _: &Model, predictions: &Predictions) -> (Vec<String>, Vec<Vec<f64>>) {
        let means = Vec::from_iter(predictions.estimates().iter().map(|it| it.mean));
        let mut leanings = vec![Vec::new(); means.len()];
        for (rank, i) in ranked(&means).into_iter().enumerate() {
            let lower = (rank as f64 + 0.5) / means.len() as f64;
            leanings[i] = vec![1.0 - lower, lower];
        }
        (vec!["higher".into(), "lower".into()], leanings)
    }
}

fn ends(model: &Model, estimate: Estimate) -> [f64; 2] {
    model.interval(estimate, LEVEL).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_has_no_error_on_equal_labels() {
        let line = r#"{"id": "0", "fingerprint": "00", "label": 5.0, "prediction": 7.0, "std": 1.0}"#;
        let verdict: Verdict = serde_json::from_str(line).unwrap();
        assert_eq!(Pictured::score(&Numbers, &[verdict.clone(), verdict]), [2.0, 0.0, 0.0]);
    }
}
