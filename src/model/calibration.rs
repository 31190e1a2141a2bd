//! Predictions, and how a model turns its members' blended outputs into them.

use serde::{Deserialize, Serialize};

use super::Outputs;
use crate::metrics::{Estimate, Intervals, softmax};

/// One prediction per example.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions {
    /// Numbers; [`Model::interval`](super::Model::interval) gives their intervals.
    Values(Vec<Estimate>),
    /// Probabilities, in the order of the schema's classes.
    Classes(Vec<Vec<f64>>),
}

impl Predictions {
    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Values(estimates) => estimates.len(),
            Self::Classes(probabilities) => probabilities.len(),
        }
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Calibration {
    /// Members predict `(target - mean) / std`.
    Regression { mean: f64, std: f64, intervals: Intervals },
    /// The probabilities are the softmax of the scores over the temperature.
    Classification { temperature: f64 },
}

impl Calibration {
    /// The predictions for the `chosen` examples among those of the `blend`.
    pub fn apply(&self, blend: &Outputs, chosen: impl IntoIterator<Item = usize>) -> Predictions {
        match self {
            Self::Regression { mean, std, intervals } => {
                let estimate = |i: usize| Estimate {
                    mean: mean + std * blend.values[i],
                    std: std * intervals.std(blend.variances[i]),
                };
                Predictions::Values(chosen.into_iter().map(estimate).collect())
            }
            Self::Classification { temperature } => {
                Predictions::Classes(chosen.into_iter().map(|i| softmax(blend.of(i), *temperature)).collect())
            }
        }
    }
}
