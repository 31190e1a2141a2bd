//! The scores by which models are compared.

use serde::{Deserialize, Serialize};

/// The main score for a kind of target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The root of the mean squared error.
    Rmse,
    /// The share of right classes.
    Accuracy,
    /// For tags: the harmonic mean of precision and recall, over all pairs of an example and a tag.
    MicroF1,
}

impl Metric {
    /// Whether a score is a share of right predictions, from 0 to 1. Otherwise it is an error, in the target's unit.
    pub(crate) fn is_share(self) -> bool {
        self != Self::Rmse
    }

    /// By how much a `score` is better than an `other`.
    pub(crate) fn lead(self, score: f64, other: f64) -> f64 {
        if self.is_share() { score - other } else { other - score }
    }

    /// The best constant prediction, in words.
    pub(crate) fn constant(self) -> &'static str {
        match self {
            Self::Rmse => "the mean",
            Self::Accuracy => "the commonest class",
            Self::MicroF1 => "the commonest tags",
        }
    }
}
