//! Decodes and resizes single image files. To read another kind, turn on its feature of the `image` crate, add it to
//! `image_format` in `formats/detect.rs`, and update the lists of extensions in `formats/folder/kind.rs`.

mod budget;
mod channel_pages;
pub mod decode;
mod encoded;
mod header;
mod levels;
mod palette;
mod picture;
mod remarks;
mod samples;
mod scale;
mod tiff_file;

pub use budget::MemoryBudget;
pub use picture::Picture;
pub use remarks::Remarks;
pub use scale::PixelScale;
