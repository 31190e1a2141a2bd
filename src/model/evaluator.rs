//! Scoring a model's predictions against labels.

use std::ops::Range;

use serde::Serialize;

use super::saved::Model;
use super::{BatchShift, Predictions, Predictor};
use crate::data::{Censored, Examples, Labels, Task, target_of};
use crate::metrics::{ClassificationScores, Metric, RegressionScores, TagScores, rounded};
use crate::notices::command;
use crate::{Error, Result};

/// A model's scores on labeled data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The labeled examples that were scored.
    pub n: usize,
    /// How many of them, with the same label, the model was trained on.
    pub n_seen: usize,
    /// How many of them get a caution.
    pub n_cautions: usize,
    /// A warning, if they differ from the training examples as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_shift: Option<String>,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(skip)]
    pub(crate) summary: Summary,
}

/// The scores of any task.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Scores {
    /// For numbers.
    Regression(RegressionScores),
    /// For classes.
    Classification(ClassificationScores),
    /// For tags.
    Tags(TagScores),
}

/// Scores in the forms that people read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summary {
    /// The score by the target's [`Metric`].
    pub score: f64,
    /// The main scores, as a phrase.
    pub phrase: String,
    /// All scores, as the lines of a table.
    pub lines: Vec<String>,
}

/// Adds up the scores of one kind of target.
pub(crate) trait Scorer {
    /// Adds the `predictions` for the `chosen` examples, which all have `labels`. `None` if the labels are for another
    /// kind of target.
    fn add(&mut self, labels: &Labels, censored: &Censored, chosen: &[usize], predictions: &Predictions) -> Option<()>;

    fn finish(&self) -> (Scores, Summary);
}

/// The lines of a [`Summary`] for the scores that have a value.
pub(crate) fn score_lines(scores: &[(&str, Option<f64>)]) -> Vec<String> {
    scores.iter().filter_map(|(name, value)| Some(format!("{name:18} {}", rounded((*value)?)))).collect()
}

/// Scores a model on labeled data, one chunk at a time.
pub struct Evaluator<'a> {
    predictor: Predictor<'a>,
    scorer: Box<dyn Scorer + 'a>,
    n: usize,
    n_seen: usize,
    n_cautions: usize,
    shift: BatchShift,
}

impl<'a> Predictor<'a> {
    /// Starts an evaluation, with intervals that should hold the truth with probability `level`.
    pub fn evaluator(self, level: f64) -> Evaluator<'a> {
        let scorer = self.model.schema.task().predicted().scorer(self.model, level);
        Evaluator { predictor: self, scorer, n: 0, n_seen: 0, n_cautions: 0, shift: BatchShift::default() }
    }
}

impl Evaluator<'_> {
    /// Adds the examples that have a label.
    pub fn add(&mut self, examples: &Examples, labels: &Labels) -> Result<()> {
        self.add_censored(examples, labels, &Censored::default())
    }

    /// Like [`Self::add`], where some labels are only limits. A prediction beyond its limit has no error.
    pub(crate) fn add_censored(&mut self, examples: &Examples, labels: &Labels, censored: &Censored) -> Result<()> {
        let model = self.predictor.model;
        if labels.len() != examples.len() {
            return Err(Error::input(format!("{} examples came with {} labels", examples.len(), labels.len())));
        }
        let (chosen, fingerprints): (Vec<_>, Vec<_>) =
            (0..examples.len()).filter_map(|i| Some((i, examples.labeled_fingerprint(labels, i)?))).unzip();
        let (predictions, cautions) = self.predictor.predict_cautiously(examples, &chosen)?;
        let added = self.scorer.add(labels, censored, &chosen, &predictions);
        added.ok_or_else(|| Error::input("the labels are not of the kind that the model predicts"))?;
        self.n += chosen.len();
        let with_caution = cautions.iter().flatten().count();
        self.shift.add(model, examples, &chosen, with_caution);
        self.n_cautions += with_caution;
        self.n_seen += fingerprints.iter().filter(|it| model.trained_on.binary_search(it).is_ok()).count();
        Ok(())
    }

    /// The scores of all that was added.
    pub fn finish(self) -> Result<Evaluation> {
        if self.n == 0 {
            let remedy = format!("fill in the target, or use `{}`", command("predict"));
            return Err(Error::input(format!("no example has a label to score; {remedy}")));
        }
        let (scores, summary) = self.scorer.finish();
        let batch_shift = self.shift.warning(self.predictor.model);
        Ok(Evaluation { n: self.n, n_seen: self.n_seen, n_cautions: self.n_cautions, batch_shift, scores, summary })
    }
}

/// How the predictions of a kind of target are scored, and made less sure for an unfamiliar row.
pub(crate) trait Predicted {
    fn metric(&self) -> Metric;

    /// A scorer whose intervals should hold the truth with probability `level`.
    fn scorer<'a>(&self, model: &'a Model, level: f64) -> Box<dyn Scorer + 'a>;

    /// Whether a missing cell is imputed, in a column where this share of the labeled rows lacked a value.
    fn imputes(&self, blank_share: f64) -> bool;

    /// Multiple imputation: updates the prediction at `position` from the range `own` of the `guesses`, which were made
    /// with stand-ins for the missing cells of its row.
    fn pool(&self, predictions: &mut Predictions, position: usize, guesses: &Predictions, own: Range<usize>);

    /// Makes the prediction at `position` less sure, because a cell of its row is unfamiliar. `excess` is the cell's
    /// distance from the familiar values, in lengths of its column's range.
    fn doubt(&self, model: &Model, predictions: &mut Predictions, position: usize, excess: f64);
}

impl Task {
    pub(crate) fn predicted(self) -> &'static dyn Predicted {
        target_of!(self)
    }
}
