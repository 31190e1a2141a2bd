//! Which examples to label next. `docs/methods.md` explains the choice.

mod picks;
mod request;
mod space;

pub use picks::suggest;
pub use request::{Request, Suggestion};
