//! Why an example got its prediction: the effect of each of its columns or words, and the labeled examples most like it.
//!
//! | Files | Hold |
//! |---|---|
//! | `explained` | Which number of a prediction is explained, for each kind of target |
//! | `divisible`, `rows`, `texts` | The parts of each kind of field |
//! | `similar` | The search among labeled examples |
//! | `explainer` | All of them together |

mod divisible;
mod explained;
mod explainer;
mod mixed;
mod rows;
mod similar;
mod texts;

pub use explainer::{Explainer, Explanation};
pub(crate) use explainer::{MOST_SIMILAR, ModelRunner};
