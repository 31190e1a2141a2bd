//! Means and shares over all the data, by prediction-powered inference (Angelopoulos and others, 2023): the mean of the
//! predictions, corrected by their mean error on a random sample of labels.
//!
//! | Files | Hold |
//! |---|---|
//! | `measured`, `numbers`, `classes` | The quantities that each kind of target gives an example |
//! | `survey`, `of_run` | The labels and predictions that an estimate is made from |
//! | `sample`, `likeness` | Which labels are a random sample |
//! | `interval` | The estimate of one mean |
//! | `question`, `parts`, `estimates` | What is asked, and the answer |

mod classes;
mod estimates;
mod interval;
mod likeness;
mod measured;
mod numbers;
mod of_run;
mod parts;
mod question;
mod sample;
mod survey;
mod tags;

pub use estimates::Estimates;
pub(crate) use estimates::Row;
pub(crate) use of_run::{MOST_PREDICTED, survey_of_run};
pub use parts::Parts;
pub use question::Question;
pub(crate) use sample::Shortfall;
pub(crate) use survey::{Known, Survey};
