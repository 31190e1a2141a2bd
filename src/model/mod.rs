//! The saved model, and prediction with it.
//!
//! A model is a weighted list of members, each a network and a head, and a calibration of their blend.

pub(crate) mod container;
mod format;
mod member;
mod predictor;

pub use format::{FILE_NAME, FORMAT_VERSION};
pub(crate) use member::{Architecture, HeadSpec, Member, Outputs, Runner};
pub use predictor::{Evaluation, Evaluator, Predictions, Predictor, Scores};

use serde::{Deserialize, Serialize};

use crate::data::{Examples, Schema};
use crate::metrics::{Estimate, Intervals, softmax};

/// A trained model. It holds all that prediction needs, and nothing on a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) schema: Schema,
    pub(crate) members: Vec<Member>,
    pub(crate) calibration: Calibration,
    /// Fingerprints of the labeled examples that it was trained on, ascending.
    #[serde(skip)]
    pub(crate) trained_on: Vec<u64>,
    /// The same without their labels.
    #[serde(skip)]
    pub(crate) labeled: Vec<u64>,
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
    /// Whether it was trained on a label of example `i`.
    pub(crate) fn has_learned(&self, examples: &Examples, i: usize) -> bool {
        self.labeled.binary_search(&examples.fingerprint(i)).is_ok()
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
