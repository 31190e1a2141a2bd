//! Bayesian optimisation: what to measure next, to find the highest or the lowest value. `docs/optimising.md` shows its
//! use.
//!
//! `pool.rs` picks among given examples, and `design.rs` makes up new rows. Both learn what is known from
//! `campaign.rs`, and end with `standing.rs`.

mod campaign;
mod design;
mod feasibility;
mod pool;
mod round;
mod search;
mod space_filling;
mod standing;

pub use design::{Design, design};
pub use pool::{Prospects, optimise};
pub use round::{Direction, Goal, Outcome, Outlook, Round};
pub use standing::Standing;
