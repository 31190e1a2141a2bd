//! Gathers labels from a target column, folder names and label files, matches them to their examples, and turns them
//! into classes or numbers. A new layout of label file goes in `files.rs`.

mod exact_id;
mod ids;
mod raw;
pub mod target;

pub use exact_id::{EXACT_ID, exact_prefix};
pub use ids::Ids;
pub use raw::{RawLabels, rival_id};
