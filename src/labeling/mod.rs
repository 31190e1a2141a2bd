//! What the labeling page does, apart from HTTP.
//!
//! A request only reads or changes the `Session`, and never waits for a model. Two background threads do the slow work:
//! one fits the live model whenever the labels have changed, and the other uses the device, for features and for
//! training.
//!
//! | File | Job |
//! |---|---|
//! | `classes.rs`, `ledger.rs` | The classes and the labels, and the rules for changing them |
//! | `store.rs`, `companion.rs` | Their file, and the hidden one beside it |
//! | `session.rs` | What the threads share, and changes that are saved before they count |
//! | `picking.rs` | Which example a tab gets next |
//! | `views.rs`, `answers.rs` | What the page shows, as JSON |
//! | `fitting.rs`, `features.rs`, `training.rs` | The work of those two threads, which `workers.rs` starts and stops |

mod answers;
mod classes;
mod companion;
mod features;
mod fitting;
mod guess;
mod ledger;
mod picking;
mod session;
mod store;
mod training;
mod views;
mod workers;

pub(crate) use companion::Companion;
pub(crate) use picking::Edited;
pub(crate) use session::{Session, Settings};
pub(crate) use workers::Workers;
