//! What a trained model can tell besides its predictions: means and shares over all the data, and the reasons for one
//! prediction. `docs/methods.md` explains both.

pub(crate) mod estimate;
pub(crate) mod explain;

pub use estimate::{Estimates, Parts, Question};
pub use explain::{Explainer, Explanation};
