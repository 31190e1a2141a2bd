//! The rows that an experiment may have. `file.rs` reads them from a TOML file as a [`Space`], and `region.rs` applies
//! the space to a table's columns.

mod file;
mod region;
mod sums;
#[cfg(test)]
mod tests;
mod values;

pub use file::Space;
pub use region::Region;
