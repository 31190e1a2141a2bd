//! The kernel profiler: where the time of a training step goes, as a table and as a trace.

mod profiler;
mod table;
mod trace;

pub use profiler::profile;
pub use table::Profile;
