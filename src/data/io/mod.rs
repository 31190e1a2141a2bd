//! Where data comes from, whatever its format: a path, standard input or memory. This folder also unpacks gzip,
//! decodes text to UTF-8, and sets the limits on how much is read.

mod fence;
pub mod limits;
mod parts;
mod source;
mod spool;
mod text;
mod values;

pub use source::{Bytes, Seekable, Source, Values};
pub use spool::{Shared, Spool};
pub use text::{DecodedText, is_binary};
pub use values::{CellValues, Cells};
