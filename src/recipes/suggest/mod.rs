//! Which examples to label next. `docs/methods.md` explains the choice.

mod classes;
mod picks;
mod random;
mod request;
mod space;

pub(super) use picks::labeled_and_candidates;
pub use picks::suggest;
pub use random::draw_at_random;
pub(crate) use random::random_order;
pub use request::{Request, Suggestion};
pub(super) use space::features;
