//! What a kind of target supplies to the report.

use std::ops::Range;

use plotters::style::RGBColor;
use serde_json::Value;

use crate::Result;
use crate::data::{Dataset, target_of};
use crate::metrics::{Metric, Surprise};
use crate::model::{Model, Predictions};
use crate::run::Verdict;

/// The share of truths that the report's intervals should hold.
pub(crate) const LEVEL: f64 = 0.9;

pub(crate) trait Pictured {
    /// The score of some verdicts, its standard error, and the score of the best constant.
    fn score(&self, verdicts: &[Verdict]) -> [f64; 3];

    /// The pictures of how predictions meet labels. `calibrated_on` says whether the model's uncertainty was fitted to
    /// these very verdicts.
    fn fit(&self, model: &Model, verdicts: &[Verdict], calibrated_on: bool) -> Result<Value>;

    /// How much a verdict's label disagrees with its prediction.
    fn surprise(&self, model: &Model, verdict: &Verdict) -> Option<Surprise>;

    /// The label, the prediction and its doubt, in words.
    fn verdict_in_words(&self, model: &Model, verdict: &Verdict) -> Option<[String; 3]>;

    fn card(&self, model: &Model, predictions: &Predictions, i: usize) -> Card;

    /// The colour of each example on the map, and the legend.
    fn colours(&self, model: &Model, shown: &Dataset) -> (Vec<RGBColor>, Vec<(String, RGBColor)>);

    /// How far apart the [outputs](Predictions::outputs) of two predictions are.
    fn distance(&self, a: &[f64], b: &[f64]) -> f64;

    /// The band around the mean of one `output` of these `rows`.
    fn band(&self, model: &Model, predictions: &Predictions, rows: Range<usize>, output: usize) -> [f64; 2];

    /// The names of the directions that a prediction can take (the classes, or higher and lower), and for each example
    /// its strength in each direction, from 0 to 1.
    fn leanings(&self, model: &Model, predictions: &Predictions) -> (Vec<String>, Vec<Vec<f64>>);
}

/// A prediction, as the gallery shows it.
pub(crate) struct Card {
    /// Higher is surer.
    pub sureness: f64,
    /// The surest examples of each group take turns.
    pub group: usize,
    pub prediction: String,
    pub doubt: String,
}

impl Model {
    pub(super) fn pictured(&self) -> &'static dyn Pictured {
        target_of!(self.schema().task())
    }

    pub(super) fn metric(&self) -> Metric {
        self.schema().task().predicted().metric()
    }
}
