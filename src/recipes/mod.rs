//! What each method does: training a model, suggesting what to label, auditing labels, and comparing methods.
//!
//! Every method on every kind of data takes the same path, which `training.rs` walks:
//!
//! ```text
//! Dataset -> its structure -> plan/ -> features/ -> screening -> censoring -> learners/, on the folds of validate/
//!         -> blend -> calibrate -> class_shift -> other_splits -> Model
//! ```
//!
//! | Folder | Holds |
//! |---|---|
//! | `plan/` | Which featurizer, learners and defaults the options lead to |
//! | `features/` | Featurizers, which turn examples into vectors without their labels |
//! | `learners/` | Learners, which fit the labels |
//! | `validate/` | The rules for folds, the one cross-validation, blending and calibration |
//! | `suggest/` | Which examples to label next |
//! | `live/` | The quick model behind the labeling page, which is fitted again after each label |
//! | `optimise/` | What to measure next, to find the highest or the lowest value |

pub(crate) mod audit;
mod censoring;
mod class_shares;
mod class_shift;
mod compare;
mod features;
mod fitting;
mod flags;
pub(crate) mod learners;
pub(crate) mod learning_curve;
pub(crate) mod live;
pub(crate) mod method;
mod optimise;
mod options;
mod other_splits;
pub(crate) mod plan;
pub(crate) mod problem;
mod progress;
mod screening;
mod several;
mod suggest;
mod targets;
mod time_left;
#[cfg(test)]
mod toy_data;
mod training;
pub(crate) mod validate;
mod warm_start;

pub(crate) use audit::{Suspect, audit};
pub(crate) use class_shares::ClassShares;
pub(crate) use compare::{Comparison, Contest, Gap, compare};
pub(crate) use learning_curve::{LearningCurve, Point as CurvePoint, learning_curve, range_of_score};
pub use method::Method;
pub(crate) use optimise::optimise;
#[doc(hidden)]
pub use optimise::{Design, Direction, Goal, Outcome, Outlook, Prospects, Round, Standing, design};
#[doc(hidden)]
pub use options::EncoderKind;
pub use options::Options;
pub(crate) use options::Scale;
#[doc(hidden)]
pub use several::share_between_targets;
#[doc(hidden)]
pub use suggest::{Request, draw_at_random};
pub(crate) use suggest::{Suggestion, random_order, suggest};
pub use training::{Trained, train};
