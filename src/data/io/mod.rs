//! Where data comes from, whatever its format: a path, standard input or memory. This folder also unpacks gzip,
//! decodes text to UTF-8, and sets the limits on how much is read.

mod decoded;
pub mod limits;
mod source;

pub use decoded::{Text, is_binary};
pub use source::{Bytes, Format, Seekable, Source};
