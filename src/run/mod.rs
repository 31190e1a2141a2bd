//! Stored runs. A run is a model together with the record of its training, and the folder that both are stored in.
//!
//! [`Runtime::train`](crate::runtime::Runtime::train) makes one. `docs/formats.md` describes the folder.

mod advice;
mod finished;
mod folder;
mod invocation;
mod job;
mod record;
mod staging;
mod unfinished;
mod verdict;

pub(crate) use finished::Loss;
pub use finished::Run;
pub(crate) use folder::belongs_to_run;
use invocation::Invocation;
pub(crate) use invocation::{DeviceChoice, TrainSettings};
pub(crate) use job::{Job, PretrainedChoice, Reading, Roles, describe};
pub(crate) use record::RunResult;
pub(crate) use staging::REPORT;
pub(crate) use unfinished::UnfinishedRun;
pub(crate) use verdict::{Outcome, Verdict};
