//! Parquet, as rows of text. `file.rs` reads one file, whose columns `fields.rs` finds and whose values `values.rs`
//! spells. `parts.rs` joins the files of a folder into one table.

mod chunk;
mod durations;
mod fields;
mod file;
mod parts;
mod values;

pub use parts::ParquetTable;

/// What a column may hold, and a cell cannot.
pub const UNSUPPORTED: &str = "binary data, maps or lists of lists";
