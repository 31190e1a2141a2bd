//! Scoring a model's predictions against labels.

use serde::Serialize;

use super::{BatchShift, Predictions, Predictor};
use crate::data::{Censored, Examples, Labels};
use crate::metrics::{ClassificationScorer, ClassificationScores, RegressionScorer, RegressionScores};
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
    /// How many of them get a [`Caution`](super::Caution).
    pub n_cautions: usize,
    /// A warning, if they differ from the training examples as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_shift: Option<String>,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// The scores of either task.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scores {
    /// For numbers.
    Regression(RegressionScores),
    /// For classes.
    Classification(ClassificationScores),
}

enum Scorer {
    Regression(RegressionScorer),
    Classification(ClassificationScorer),
}

/// Scores a model on labeled data, one chunk at a time.
pub struct Evaluator<'a> {
    predictor: Predictor<'a>,
    level: f64,
    scorer: Scorer,
    n: usize,
    n_seen: usize,
    n_cautions: usize,
    shift: BatchShift,
}

impl<'a> Predictor<'a> {
    /// Starts an evaluation, with intervals that should hold the truth with probability `level`.
    pub fn evaluator(self, level: f64) -> Evaluator<'a> {
        let scorer = match &self.model.schema.classes {
            Some(classes) => Scorer::Classification(ClassificationScorer::new(classes)),
            None => Scorer::Regression(RegressionScorer::default()),
        };
        Evaluator { predictor: self, level, scorer, n: 0, n_seen: 0, n_cautions: 0, shift: BatchShift::default() }
    }
}

impl Evaluator<'_> {
    /// Adds the examples that have a label.
    pub fn add(&mut self, examples: &Examples, labels: &Labels) -> Result<()> {
        self.add_censored(examples, labels, &Censored::default())
    }

    /// The same where some labels are limits. A prediction beyond its limit has no error.
    pub(crate) fn add_censored(&mut self, examples: &Examples, labels: &Labels, censored: &Censored) -> Result<()> {
        let model = self.predictor.model;
        if labels.len() != examples.len() {
            return Err(Error::input(format!("{} examples came with {} labels", examples.len(), labels.len())));
        }
        let (chosen, fingerprints): (Vec<_>, Vec<_>) =
            (0..examples.len()).filter_map(|i| Some((i, examples.labeled_fingerprint(labels, i)?))).unzip();
        let (predictions, cautions) = self.predictor.predict_chosen_with_cautions(examples, &chosen)?;
        match (&mut self.scorer, labels, predictions) {
            (Scorer::Regression(scorer), Labels::Values(truths), Predictions::Values(estimates)) => {
                for ((&label, estimate), &example) in truths.iter().flatten().zip(estimates).zip(&chosen) {
                    let truth = censored.truth(example, label, estimate.mean);
                    scorer.add(truth, estimate, model.interval(estimate, self.level).unwrap_or_default());
                }
            }
            (Scorer::Classification(scorer), Labels::Classes(truths), Predictions::Classes(probabilities)) => {
                truths.iter().flatten().zip(&probabilities).for_each(|(&truth, row)| scorer.add(truth, row));
            }
            _ => return Err(Error::input("the labels are not of the kind that the model predicts")),
        }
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
            return Err(Error::input(format!(
                "no example has a label to score; fill in the target, or use `{}`",
                command("predict")
            )));
        }
        let scores = match self.scorer {
            Scorer::Regression(scorer) => Scores::Regression(scorer.scores()),
            Scorer::Classification(scorer) => Scores::Classification(scorer.scores()),
        };
        let batch_shift = self.shift.warning(self.predictor.model);
        Ok(Evaluation { n: self.n, n_seen: self.n_seen, n_cautions: self.n_cautions, batch_shift, scores })
    }
}
