//! The labels of examples, and hiding all but a few.

use std::str::FromStr;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::notices::warning;
use crate::settings::KEEP_LABELS;
use crate::{Error, Result};

/// The label of an example whose class the [`Schema`](crate::data::Schema) lacks.
pub const UNKNOWN_CLASS: u32 = u32::MAX;

/// One entry per example; `None` is unlabeled.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    /// Indices into [`Schema::classes`](crate::data::Schema::classes).
    Classes(Vec<Option<u32>>),
    /// Regression targets, all finite.
    Values(Vec<Option<f64>>),
}

impl Labels {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// The indices of the examples that have a label, or of those that have none.
    pub(in crate::data) fn indices(&self, labeled: bool) -> Vec<usize> {
        match self {
            Self::Classes(classes) => (0..classes.len()).filter(|&i| classes[i].is_some() == labeled).collect(),
            Self::Values(values) => (0..values.len()).filter(|&i| values[i].is_some() == labeled).collect(),
        }
    }

    pub(in crate::data) fn select(&self, examples: &[usize]) -> Labels {
        match self {
            Self::Classes(classes) => Self::Classes(examples.iter().map(|&i| classes[i]).collect()),
            Self::Values(values) => Self::Values(examples.iter().map(|&i| values[i]).collect()),
        }
    }

    /// The class of example `i`. A number has none.
    pub(crate) fn class(&self, i: usize) -> Option<u32> {
        if let Self::Classes(classes) = self { classes[i] } else { None }
    }

    pub(crate) fn remove(&mut self, example: usize) {
        match self {
            Self::Classes(classes) => classes[example] = None,
            Self::Values(values) => values[example] = None,
        }
    }

    /// Hides all labels but a random few. Classes keep their proportions, and each keeps at least one label.
    pub(in crate::data) fn keep(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        let mut order = self.indices(true);
        let count = match keep {
            KeepLabels::Count(count) => count,
            KeepLabels::Percent(share) => ((order.len() as f64 * share / 100.0).round() as usize).max(1),
        };
        if count > order.len() {
            warning!(
                "too_few_labels_to_keep",
                format!("{KEEP_LABELS} asks for {count} labels, but there are only {}; all are kept", order.len())
            );
            return Ok(());
        }
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        match self {
            Self::Values(values) => order[count..].iter().for_each(|&i| values[i] = None),
            Self::Classes(classes) => {
                // The sort is stable, so each class stays shuffled.
                order.sort_by_key(|&i| classes[i]);
                let members: Vec<&[usize]> = order.chunk_by(|&a, &b| classes[a] == classes[b]).collect();
                if count < members.len() {
                    let problem = format!("{KEEP_LABELS} keeps {count} labels, too few for one of each class");
                    return Err(Error::input(format!("{problem}; keep at least {}", members.len())));
                }
                // The labels are shared among the classes as seats are among parties by the Sainte-Laguë method: a
                // class's k-th label gets the rank (k + 1/2) / size, and the lowest ranks are kept. Each class's first
                // label gets the rank 0, so that no class is lost.
                let rank = |k: usize, size: usize| if k == 0 { 0.0 } else { (k as f64 + 0.5) / size as f64 };
                let mut ranked: Vec<(f64, usize)> = members
                    .iter()
                    .flat_map(|class| class.iter().enumerate().map(|(k, &i)| (rank(k, class.len()), i)))
                    .collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                ranked[count..].iter().for_each(|&(_, i)| classes[i] = None);
            }
        }
        Ok(())
    }
}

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
