//! Gathers labels from a target column, folder names and label files, matches them to their examples, and turns them
//! into classes or numbers. A new layout of label file goes in `layout.rs`.

mod classes;
pub mod doubts;
mod exact_id;
pub(super) mod failures;
mod files;
mod fingerprint;
mod folders;
mod ids;
mod layout;
mod marks;
mod mentions;
mod merging;
mod numbers;
mod page_file;
mod raw;
mod tags;
pub mod target;

pub use exact_id::{EXACT_ID, exact_prefix};
pub use files::{LabelFiles, rival_id};
pub use fingerprint::{FINGERPRINT, Part, Pictures, RowFinder, Sheet};
pub use folders::{class_folders, folder_labels, report_unused_labels};
pub use ids::Ids;
pub use mentions::Mention;
pub use page_file::{PageFile, PageRow, Placement};
pub use raw::{RawLabel, RawLabels};
