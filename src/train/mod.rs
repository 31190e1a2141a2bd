//! The one training loop, for every encoder and objective.

mod checkpoints;
mod loss_scale;
mod pace;
mod ranks;
mod schedule;
mod state;
mod trainer;

#[doc(hidden)]
pub use checkpoints::Checkpoints;
pub(crate) use checkpoints::{CheckpointEntry, Checkpointable};
pub(crate) use pace::{Pace, roughly};
#[doc(hidden)]
pub use ranks::Ranks;
#[doc(hidden)]
pub use schedule::Schedule;
pub(crate) use trainer::Observer;
pub use trainer::Progress;
#[doc(hidden)]
pub use trainer::{Plan, Trainer};
