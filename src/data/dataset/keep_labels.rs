//! Hiding all but a few labels, to see what a few can do.

use std::str::FromStr;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::target::Labels;
use crate::Result;
use crate::notices::warning;
use crate::settings::KEEP_LABELS;

/// How many labels stay visible; written `100` or `1%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeepLabels {
    /// This many labels.
    Count(usize),
    /// This share of the labels, above 0 and up to 100.
    Percent(f64),
}

impl FromStr for KeepLabels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let keep = match text.trim().strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|&share| share > 0.0 && share <= 100.0).map(Self::Percent),
            None => text.trim().parse().ok().filter(|&count| count > 0).map(Self::Count),
        };
        keep.ok_or_else(|| "expected a count above 0, like 100, or a share up to 100%, like 1%".into())
    }
}

impl Labels {
    /// Hides all labels but a random few.
    pub(in crate::data) fn keep(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        let mut order = self.indices(true);
        let count = match keep {
            KeepLabels::Count(count) => count,
            KeepLabels::Percent(share) => ((order.len() as f64 * share / 100.0).round() as usize).max(1),
        };
        if count > order.len() {
            let problem = format!("{KEEP_LABELS} asks for {count} labels, but there are only {}", order.len());
            warning!("too_few_labels_to_keep", problem, "all are kept");
            return Ok(());
        }
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        self.list().in_order_of_keeping(order, count)?[count..].iter().for_each(|&i| self.remove(i));
        Ok(())
    }
}
