//! A stage's state after any step, as a checkpoint holds it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::loss_scale::LossScale;
use super::{CheckpointEntry, Checkpointable};
use crate::nn::Arrays;

/// How far a stage has got. The fields are explained where `Trainer` has them too.
#[derive(Serialize, Deserialize)]
pub(super) struct Position {
    pub recorded: usize,
    pub confirmed: usize,
    #[serde(rename = "looked")]
    pub checked: usize,
    pub steps: usize,
    pub time_left: Option<Duration>,
    pub losses: Vec<(usize, f32)>,
    pub loss_scale: LossScale,
    /// The optimiser's fault flags, and its sums since the last check.
    pub status: Vec<u32>,
}

/// The arrays are the weights, the optimiser's moments and the objective's state.
pub(super) struct State(pub Position, pub Arrays);

impl Checkpointable for State {
    fn to_entry(&self) -> CheckpointEntry {
        CheckpointEntry::new(&self.0, self.1.clone())
    }

    fn from_entry(entry: CheckpointEntry) -> Option<Self> {
        let at: Position = entry.facts()?;
        (at.checked <= at.confirmed && at.confirmed <= at.recorded).then_some(Self(at, entry.arrays))
    }
}
