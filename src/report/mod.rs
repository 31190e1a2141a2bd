//! What is made for people to read: a run's report, learning curves, and the profile of a training step.

mod features;
mod fit;
mod mistakes;
mod page;
mod plot;
mod profile;
mod profiler;
mod trace;
mod verdict;

pub(crate) use page::{Loss, Run, page};
pub use plot::learning_curves;
pub use profile::{KernelRow, Peak, PhaseRow, Profile, StageProfile};
pub use profiler::profile;
pub(crate) use verdict::Verdict;
