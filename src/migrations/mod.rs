//! Turns what earlier releases stored into today's form, when it is read. No other module knows of those releases.
//!
//! | Stored | Migration |
//! |---|---|
//! | Models of formats 1 and 2 | None. Later formats only add parts, and a model without them predicts as before |
//! | Runs of format 1 | `run.rs` spells out how their data was read |
//! | Checkpoints of format 1 | `checkpoint.rs` does the same, and spells out the defaults of training too |
//! | Label files without fingerprints | `label_file.rs` checks that their rows are still where they were |
//!
//! To change a default, give the old behaviour a setting that any user may choose, raise the format of what depends on
//! it, and name that setting here. Then store samples with `scripts/store_models.py`, before the next default changes.

mod arguments;
mod checkpoint;
mod defaults;
mod label_file;
mod run;

pub(crate) use arguments::settings_of_arguments;
pub(crate) use checkpoint::{CHECKPOINT_FORMAT, Kept, Unfinished, checkpoint};
pub(crate) use defaults::fill_in;
pub(crate) use label_file::require_same_rows;
pub(crate) use run::{RUN_FORMAT, run};
