//! Censored labels: numbers that are only known to lie beyond a limit, like `>50` or `n.d.`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The side of its limit on which a censored label's true value lies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Side {
    Below,
    Above,
}

impl Side {
    /// 1 for above, and -1 for below.
    pub fn sign(self) -> f64 {
        if self == Self::Above { 1.0 } else { -1.0 }
    }

    /// What is written before the limit.
    pub fn symbol(self) -> char {
        if self == Self::Above { '>' } else { '<' }
    }

    /// The value nearest to `prediction` that agrees with the `limit`. A prediction is scored against that value.
    pub fn nearest(self, limit: f64, prediction: f64) -> f64 {
        if self == Self::Above { prediction.max(limit) } else { prediction.min(limit) }
    }
}

/// The examples whose labels are limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Censored(pub BTreeMap<usize, Side>);

impl Censored {
    pub fn side(&self, example: usize) -> Option<Side> {
        self.0.get(&example).copied()
    }

    /// The value that a `prediction` for an example is scored against. That is the `label`, or for a censored label
    /// the nearest value that agrees with the limit.
    pub fn truth(&self, example: usize, label: f64, prediction: f64) -> f64 {
        self.side(example).map_or(label, |side| side.nearest(label, prediction))
    }

    /// The censoring of the given examples, renumbered in the given order.
    pub fn select(&self, examples: &[usize]) -> Self {
        Self(examples.iter().enumerate().filter_map(|(new, &old)| Some((new, self.side(old)?))).collect())
    }
}
