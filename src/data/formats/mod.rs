//! One reader for each file format. A reader gives rows of text, numbers or pixels as the file stores them. It does
//! not know which column is the target or what kind of values a column holds.
//!
//! A new format gets a file here, and is registered by one line in [`Format::of`], in `detect.rs`, which recognises
//! its first bytes. The compiler then points to each `match` that must handle it. A format with named columns
//! goes in `table/`, and only that folder has to handle it.

mod detect;
mod folder;
pub mod idx;
mod images;
pub mod memory;
pub mod npy;
mod sounds;
mod table;

pub use detect::{Format, image_format, is_sound};
pub use folder::{FILES_NAMED, File, Flaw, Folder, Kind, added_ids, count_files, is_txt, list_files};
pub use idx::ImageFile;
pub use images::{MemoryBudget, Picture, PixelScale, Remarks, decode};
pub use npy::ArrayFile;
pub use sounds::SoundFile;
pub(crate) use sounds::resampled;
pub use table::{FASTTEXT_COLUMNS, NumberedColumns, Record, Records, Table, TableName, TableOptions, is_fasttext};
pub use table::{TableOutline, json_fields, without_python_words};
