//! Where data comes from, whatever its format: a path, standard input or memory. This folder also unpacks gzip,
//! decodes text to UTF-8, and sets the limits on how much is read.

pub mod limits;
mod source;
mod text;

pub use source::{Bytes, Seekable, Source};
pub use text::{DecodedText, is_binary};
