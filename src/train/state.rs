//! A stage's state after any step, as a checkpoint holds it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::loss_scale::LossScale;
use super::{Checkpoints, Entry, Kept, Pace, Trainer};
use crate::Result;
use crate::nn::{Arrays, prefixed, unprefixed};

#[derive(Serialize, Deserialize)]
struct Position {
    recorded: usize,
    confirmed: usize,
    looked: usize,
    steps: usize,
    time_left: Option<Duration>,
    losses: Vec<(usize, f32)>,
    loss_scale: LossScale,
    /// The optimiser's flags, and its sums since the last look.
    status: Vec<u32>,
}

struct State(Position, Arrays);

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

impl Trainer<'_> {
    /// Saves to these checkpoints under the stage's name, and goes on from what they hold of it.
    pub(crate) fn with_checkpoints(mut self, checkpoints: &Checkpoints) -> Result<Self> {
        self.checkpoints = checkpoints.clone();
        let Some(State(at, arrays)) = checkpoints.get(&self.plan.stage)? else { return Ok(self) };
        self.parameters.restore(&unprefixed(&arrays, "weights."))?;
        self.optimizer.restore(&self.parameters, &arrays, &at.status)?;
        self.objective.restore(&unprefixed(&arrays, "objective."), &self.parameters)?;
        (self.recorded, self.confirmed, self.looked) = (at.recorded, at.confirmed, at.looked);
        (self.plan.steps, self.plan.time, self.pace) = (at.steps, at.time_left, Pace::start(at.confirmed));
        (self.unreported, self.losses, self.loss_scale) = (at.losses.clone(), at.losses, at.loss_scale);
        Ok(self)
    }

    /// Hands the state to the checkpoints, unless the weights have diverged. The run goes on as if it had not.
    pub(super) fn keep_state(&self) -> Result<()> {
        self.checkpoints.put(&self.plan.stage, || {
            let (mut arrays, status) = self.optimizer.state(&self.parameters)?;
            arrays.extend(prefixed(self.download()?, "weights."));
            arrays.extend(prefixed(self.objective.state()?, "objective."));
            let position = Position {
                recorded: self.recorded,
                confirmed: self.confirmed,
                looked: self.looked,
                steps: self.plan.steps,
                time_left: self.plan.time.map(|time| time.saturating_sub(self.pace.elapsed())),
                losses: self.losses.clone(),
                loss_scale: self.loss_scale,
                status,
            };
            Ok(Entry::new(position, arrays))
        })
    }
}
