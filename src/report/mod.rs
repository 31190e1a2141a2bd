//! What is made for people to read: the profile of a training step, and its trace.

mod profile;
mod profiler;
mod trace;

pub use profile::{KernelRow, Peak, PhaseRow, Profile, StageProfile};
pub use profiler::profile;
