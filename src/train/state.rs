//! A stage's state after any step, as a checkpoint holds it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::loss_scale::LossScale;
use super::{Entry, Kept};
use crate::nn::Arrays;

#[derive(Serialize, Deserialize)]
pub(super) struct Position {
    pub recorded: usize,
    pub confirmed: usize,
    pub looked: usize,
    pub steps: usize,
    pub time_left: Option<Duration>,
    pub losses: Vec<(usize, f32)>,
    pub loss_scale: LossScale,
    /// The optimiser's flags, and its sums since the last look.
    pub status: Vec<u32>,
}

pub(super) struct State(pub Position, pub Arrays);

impl Kept for State {
    fn to_entry(&self) -> Entry {
        Entry::new(&self.0, self.1.clone())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        let position =
            entry.facts::<Position>().filter(|it| it.looked <= it.confirmed && it.confirmed <= it.recorded)?;
        Some(Self(position, entry.arrays))
    }
}
