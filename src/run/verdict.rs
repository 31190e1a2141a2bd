//! A label beside what the model predicted for it. A run stores one for each held-out label, and the report plots them.

use serde::{Deserialize, Serialize};

use crate::data::{Censored, Dataset, Examples, Labels, Side, SplitKind};
use crate::metrics::{Estimate, TagCounts, ranked};
use crate::model::{Model, Predictions};

/// A line of a run's `held_out.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub id: String,
    /// Finds the example again after its file has been edited or renamed.
    #[serde(with = "hexadecimal")]
    pub fingerprint: u64,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Outcome {
    Number {
        label: f64,
        prediction: f64,
        std: f64,
        /// Where the label is a limit: the side of it that the truth lies on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        side: Option<Side>,
        /// See [`Estimate::split`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        split: Option<SplitKind>,
    },
    /// A label of None is a class that the model lacks.
    Class {
        label: Option<String>,
        prediction: String,
        confidence: f64,
        /// The probability of the label. If it is not stored, a wrong prediction's `confidence` bounds it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        chance: Option<f64>,
    },
    /// A tag of the label that is None is one that the model lacks.
    Tags {
        label: Vec<Option<String>>,
        prediction: Vec<String>,
        /// In the order of the model's tags.
        probabilities: Vec<f32>,
    },
}

impl Verdict {
    /// For the `chosen` examples, which have `predictions` in that order. Those without a label are left out.
    pub fn all(
        model: &Model,
        (examples, labels, censored): (&Examples, &Labels, &Censored),
        id: impl Fn(usize) -> String,
        chosen: &[usize],
        predictions: &Predictions,
    ) -> Vec<Self> {
        let name = |class: usize| model.schema().classes.as_ref()?.get(class).cloned();
        let verdict = |(index, &i): (usize, &usize)| {
            let outcome = match (labels, predictions) {
                (Labels::Values(truths), Predictions::Values(all)) => {
                    let Estimate { mean, std, split } = all[index];
                    Outcome::Number { label: truths[i]?, prediction: mean, std, side: censored.side(i), split }
                }
                (Labels::Classes(truths), Predictions::Classes(all)) => {
                    let best = ranked(&all[index])[0];
                    Outcome::Class {
                        label: name(truths[i]? as usize),
                        prediction: name(best)?,
                        confidence: all[index][best],
                        chance: all[index].get(truths[i]? as usize).copied(),
                    }
                }
                (Labels::Tags(truths), Predictions::Classes(all)) => Outcome::Tags {
                    label: truths[i].as_ref()?.iter().map(|&tag| name(tag as usize)).collect(),
                    prediction: model.tags(&all[index]).into_iter().map(Into::into).collect(),
                    probabilities: all[index].iter().map(|&probability| probability as f32).collect(),
                },
                _ => return None,
            };
            Some(Self { id: id(i), fingerprint: examples.fingerprint(i), outcome })
        };
        chosen.iter().enumerate().filter_map(verdict).collect()
    }

    /// Like [`Self::all`], for the `chosen` examples of a data set.
    pub fn of_dataset(model: &Model, data: &Dataset, chosen: &[usize], predictions: &Predictions) -> Vec<Self> {
        Self::all(model, (&data.examples, &data.labels, &data.censored), |i| data.origin.id(i), chosen, predictions)
    }

    /// For a number: the truth and its estimate. A limit stands for the nearest value that agrees with it.
    pub fn number(&self) -> Option<(f64, Estimate)> {
        let Outcome::Number { label, prediction, std, side, split } = self.outcome else { return None };
        Some((side.map_or(label, |side| side.nearest(label, prediction)), Estimate { mean: prediction, std, split }))
    }

    /// For tags: how many are true, predicted, and both.
    pub fn tag_counts(&self) -> Option<TagCounts> {
        let Outcome::Tags { label, prediction, .. } = &self.outcome else { return None };
        Some(TagCounts::of(label, &Vec::from_iter(prediction.iter().cloned().map(Some))))
    }

    /// How bad a mistake it is: the size of the error, the confidence in a wrong class, or the number of wrong tags.
    pub fn badness(&self) -> f64 {
        match &self.outcome {
            Outcome::Number { .. } => self.number().map_or(0.0, |(truth, estimate)| (truth - estimate.mean).abs()),
            Outcome::Class { label, prediction, confidence, .. } if label.as_ref() != Some(prediction) => *confidence,
            Outcome::Class { .. } => 0.0,
            Outcome::Tags { .. } => self.tag_counts().map_or(0.0, |it| it.true_ones + it.predicted - 2.0 * it.hits),
        }
    }
}

/// Fingerprints are stored as text, because many readers of JSON would round a 64-bit number.
mod hexadecimal {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{value:016x}"))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<u64, D::Error> {
        u64::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(serde::de::Error::custom)
    }
}
