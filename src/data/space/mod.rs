//! The rows that an experiment may have. `file.rs` reads them from a TOML file as a [`Space`], and `region.rs` applies
//! the space to a table's columns. `requirement.rs` reads further bounds, and `results.rs` finds the columns that
//! nobody can set.

mod bounds;
mod file;
mod formula;
mod levels;
mod region;
mod requirement;
mod results;
mod rounding;
mod sums;
#[cfg(test)]
mod tests;
mod values;

pub use bounds::Bounds;
pub use file::Space;
pub use formula::Formula;
pub use region::Region;
pub use requirement::{Operands, Requirement};
pub use results::Evidence;
