//! Choosing, scoring and flattening predicted tags.

use std::ops::Range;

use super::classes::{LEAST_TRUST, class_lines};
use crate::data::{Censored, Classes, Labels, Tags};
use crate::metrics::{Metric, TagScorer, tags_from};
use crate::model::calibration::{Calibration, Predictions};
use crate::model::evaluator::{Predicted, Scorer, Scores, Summary, score_lines};
use crate::model::saved::Model;

impl Model {
    /// The probability from which a tag is predicted; `None` unless the model predicts tags.
    pub fn tag_threshold(&self) -> Option<f64> {
        if let Calibration::Tags(tags) = &self.calibration { Some(tags.threshold) } else { None }
    }

    /// The tags that are predicted for an example with these `probabilities`. There are none for another kind of target.
    pub fn tags(&self, probabilities: &[f64]) -> Vec<&str> {
        let likely = tags_from(probabilities, self.tag_threshold().unwrap_or(f64::INFINITY));
        likely.into_iter().filter_map(|tag| Some(self.schema.class_names().get(tag as usize)?.as_str())).collect()
    }
}

impl Predicted for Tags {
    fn metric(&self) -> Metric {
        Metric::MicroF1
    }

    fn scorer<'a>(&self, model: &'a Model, _: f64) -> Box<dyn Scorer + 'a> {
        Box::new(TagScorer::new(model.schema.class_names(), model.tag_threshold().unwrap_or(f64::INFINITY)))
    }

    fn imputes(&self, blank_share: f64) -> bool {
        Classes.imputes(blank_share)
    }

    fn pool(&self, predictions: &mut Predictions, position: usize, guesses: &Predictions, own: Range<usize>) {
        Classes.pool(predictions, position, guesses, own);
    }

    /// Moves the probabilities towards the threshold. The predicted tags stay.
    fn doubt(&self, model: &Model, predictions: &mut Predictions, position: usize, excess: f64) {
        let (Predictions::Classes(all), Some(threshold)) = (predictions, model.tag_threshold()) else { return };
        let trust = (1.0 + excess * excess).recip().max(LEAST_TRUST);
        all[position].iter_mut().for_each(|probability| *probability = threshold + trust * (*probability - threshold));
    }
}

impl Scorer for TagScorer {
    fn add(&mut self, labels: &Labels, _: &Censored, chosen: &[usize], predictions: &Predictions) -> Option<()> {
        let mut pairs = chosen.iter().zip(predictions.probabilities());
        pairs.try_for_each(|(&example, own)| labels.classes(example).map(|truth| self.add(truth, own)))
    }

    fn finish(&self) -> (Scores, Summary) {
        let scores = self.scores();
        let mut lines = score_lines(&[
            ("micro F1", Some(scores.micro_f1)),
            ("macro F1", Some(scores.macro_f1)),
            ("all tags right", Some(scores.exact_match)),
            ("nll", Some(scores.nll)),
            ("calibration error", Some(scores.ece)),
        ]);
        lines.extend(class_lines("tag", scores.per_class.iter()));
        let summary =
            Summary { score: scores.micro_f1, phrase: format!("micro F1 {:.1}%", 100.0 * scores.micro_f1), lines };
        (Scores::Tags(scores), summary)
    }
}
