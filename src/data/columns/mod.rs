//! From a table's columns of text to columns of numbers. The rules that look at a whole column go here: what kind of
//! values it holds, how they are encoded, and whether the column is useless or gives the target away.

mod counters;
mod encode;
pub mod features;
mod free_text;
mod groups;
mod leaks;
mod left_out;
mod levels;
mod prune;
mod survey;
mod units;
mod wild;

pub use counters::counter_column;
pub use encode::{RowEncoder, positions, require_columns};
pub use free_text::{push_texts, read_texts, text_positions};
pub use groups::number_groups;
pub use leaks::{explained, repeats_target};
pub use left_out::{LeftOut, ROW_NUMBERS};
pub use levels::Levels;
pub use prune::{Pruning, are_distinct_integers, is_named_like_an_id, prune, prune_texts, retain_columns};
pub use survey::Survey;
pub use units::Unit;
pub use wild::{Wild, is_code, missing_code, wild_labels, wild_values};
