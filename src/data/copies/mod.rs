//! Finds examples that are copies of each other: equal, or altered so little that one gives the other's label away.
//!
//! `search.rs` holds the search, whose time is about linear in the number of examples. Each other file says what
//! "nearly equal" means for one kind of example.

pub(crate) mod compared;
mod images;
mod mixed;
mod recordings;
mod rows;
mod search;
mod sets;
#[cfg(test)]
mod tests;
mod texts;

pub(crate) use compared::copies_among;
pub(crate) use sets::Sets;
