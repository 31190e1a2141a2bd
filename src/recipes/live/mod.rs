//! The quick model behind the labeling page. `features.rs` is computed once; after each label, `model.rs` is fitted to
//! it, `standing.rs` scores that fit, and `picks.rs` chooses the next examples. Only the features need a device.

mod features;
mod model;
mod picks;
mod reasons;
mod standing;
mod subject;

pub use features::{LiveFeatures, StoredFeatures};
pub use model::LiveModel;
pub use picks::picks;
pub use standing::Standing;
pub use subject::{Label, Subject};
