//! The two HTTP servers: `predict/` has the routes of `scant serve`, and `label.rs` those of the labeling page.
//!
//! Routes are plain blocking functions from a request to a reply. `listener.rs` holds all that is asynchronous, and
//! lets no request through that `guard.rs` has not passed.

mod exchange;
mod guard;
mod label;
mod listener;
mod predict;

pub(crate) use guard::random_token;
pub(crate) use label::LabelRoutes;
pub(crate) use listener::Listener;
pub(crate) use predict::PredictRoutes;
