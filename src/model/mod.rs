//! The saved model, and prediction with it.
//!
//! A model is a weighted list of members, each a network and a head, and a calibration of their blend.

pub(crate) mod container;
mod feature_cache;
mod format;
mod frozen;
#[cfg(test)]
mod hostile;
mod member;
mod predictor;
mod pretrained;

pub use format::{FILE_NAME, FORMAT_VERSION};
pub use frozen::Extractor;
pub(crate) use frozen::{Frozen, as_rows};
pub(crate) use member::{Architecture, HeadSpec, Member, Outputs, Runner};
pub use predictor::{Evaluation, Evaluator, Predictions, Predictor, Scores};
pub use pretrained::Pretrained;
pub(crate) use pretrained::USUAL_PRETRAINED;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Schema};
use crate::metrics::{Estimate, Intervals, softmax};
use crate::nn::{Arrays, NetworkSpec};

/// A trained model. It holds all that prediction needs, and nothing on a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) schema: Schema,
    /// A frozen encoder that several members share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trunk: Option<Frozen>,
    pub(crate) members: Vec<Member>,
    pub(crate) calibration: Calibration,
    /// Fingerprints of the labeled examples that it was trained on, ascending.
    #[serde(skip)]
    pub(crate) trained_on: Vec<u64>,
    /// For each of them, ascending, a fingerprint of its content and one of its id and label.
    #[serde(skip)]
    pub(crate) labeled: Vec<[u64; 2]>,
}

/// From the members' blended outputs to a prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Calibration {
    /// Members predict `(target - mean) / std`.
    Regression { mean: f64, std: f64, intervals: Intervals },
    /// The probabilities are the softmax of the scores over the temperature.
    Classification { temperature: f64 },
}

impl Calibration {
    /// The predictions for some `places` of the blended outputs.
    pub fn apply(&self, blend: &Outputs, places: impl Iterator<Item = usize>) -> Predictions {
        match self {
            Self::Regression { mean, std, intervals } => {
                let estimate = |i: usize| Estimate {
                    mean: mean + std * blend.values[i],
                    std: std * intervals.std(blend.variances[i]),
                };
                Predictions::Values(places.map(estimate).collect())
            }
            Self::Classification { temperature } => {
                Predictions::Classes(places.map(|i| softmax(blend.of(i), *temperature)).collect())
            }
        }
    }
}

impl Model {
    /// The trunk's network and weights, then each member's.
    pub(crate) fn networks(&self) -> impl Iterator<Item = (&NetworkSpec, &Arrays)> {
        let members = self.members.iter().map(|member| (&member.architecture.network, &member.arrays));
        self.trunk.iter().map(|trunk| (&trunk.network, &trunk.arrays)).chain(members)
    }

    /// Whether it was trained on a label of an example with this fingerprint.
    pub(crate) fn has_learned(&self, fingerprint: u64) -> bool {
        self.labeled.binary_search_by_key(&fingerprint, |[content, _]| *content).is_ok()
    }

    /// Whether it was trained on a label of each example, and how many of its labels the data lacks. An example that has
    /// been edited, or only saved with fewer digits, is known by its id and label.
    pub(crate) fn learned_among(&self, data: &Dataset) -> (Vec<bool>, usize) {
        let labeled = Vec::from_iter(data.labeled().into_iter().map(|i| (i, data.identity(i))));
        let (contents, names): (HashSet<_>, HashSet<_>) =
            labeled.iter().map(|&(_, [content, name])| (content, name)).unzip();
        let changed: HashSet<_> =
            self.labeled.iter().filter(|[it, _]| !contents.contains(it)).map(|[_, name]| *name).collect();
        let mut learned = vec![false; data.examples.len()];
        labeled
            .into_iter()
            .for_each(|(i, [content, name])| learned[i] = self.has_learned(content) || changed.contains(&name));
        (learned, changed.difference(&names).count())
    }

    /// The columns or the image size, the target, and the class names.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The ends of an interval that holds the truth with probability `level`; `None` for a classifier.
    pub fn interval(&self, estimate: Estimate, level: f64) -> Option<[f64; 2]> {
        let Calibration::Regression { intervals, .. } = &self.calibration else { return None };
        let reach = intervals.reach(level) * estimate.std;
        Some([estimate.mean - reach, estimate.mean + reach])
    }
}
