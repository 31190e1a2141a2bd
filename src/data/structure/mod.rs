//! What the labels show of a data set, before any model is trained. `docs/methods.md` explains the main findings.
//!
//! A held-out score is right only if the held-out labels are as far from the other labels as new examples will be. So
//! this looks for groups and for an order in time. Each candidate gets one test: are the held-out residuals of a quick
//! model more alike between neighbours than chance allows?
//!
//! | Files | Hold |
//! |---|---|
//! | `quick_model`, `likeness` | The quick model, and that test |
//! | `series`, `names`, `sorting` | A column's values, what its name suggests, and the order it puts rows in |
//! | `grouping`; `cells`, `places`, `files`; `groups` | Candidates for groups; their sources; the choice |
//! | `order`, `counters` | The candidates for an order; columns that count rows |
//! | `finding` | Both together, and which split leads |
//! | `codes`, `invariances` | Whether numbers are classes, and how images may be varied |

mod cells;
mod codes;
mod counters;
mod files;
mod finding;
mod grouping;
mod groups;
mod invariances;
mod likeness;
mod names;
mod order;
mod places;
mod quick_model;
mod series;
mod sorting;

pub(super) use codes::{are_codes_of_classes, may_be_codes};
pub(super) use counters::remove_counters;
pub use finding::SplitKind;
pub(crate) use finding::Structure;
pub(crate) use invariances::{faces_one_way, mirroring_hurts, recolouring_hurts};
