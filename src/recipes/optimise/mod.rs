//! Bayesian optimisation: what to measure next, to find the highest or the lowest value. `docs/optimising.md` shows its
//! use.
//!
//! `pool.rs` picks among given examples, and `design.rs` makes up new rows.

mod design;
mod pool;
mod round;
mod search;
mod space_filling;

pub use design::{Design, design};
pub use pool::{Prospect, optimise};
pub use round::{Direction, Goal, Outlook, Round};
