//! The one training loop, for every encoder and objective.

mod checkpoints;
mod loss_scale;
mod pace;
mod ranks;
mod schedule;
mod state;
mod trainer;

pub use checkpoints::Checkpoints;
pub(crate) use checkpoints::{CheckpointEntry, Checkpointable};
pub(crate) use pace::{Pace, roughly};
pub use ranks::{Ranks, Traffic};
pub use schedule::Schedule;
pub use trainer::{Observer, Plan, Progress, Trainer};
