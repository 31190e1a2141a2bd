//! Decodes and resizes single image files. To read another kind, turn on its feature of the `image` crate, add it to
//! `image_format` in `formats/detect.rs`, and update the lists of extensions in `formats/folder/kind.rs`.

mod budget;
pub mod decode;
mod picture;

pub use budget::MemoryBudget;
pub use picture::Picture;
