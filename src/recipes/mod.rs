//! What each `--method` does: training a model, suggesting what to label, auditing labels, and comparing methods.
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

mod audit;
mod censoring;
mod class_shares;
mod class_shift;
mod compare;
mod features;
mod fitting;
mod flags;
mod learners;
mod learning_curve;
pub(crate) mod live;
mod method;
mod optimise;
mod options;
mod other_splits;
mod plan;
mod problem;
mod progress;
mod screening;
mod several;
mod suggest;
mod targets;
mod time_left;
#[cfg(test)]
mod toy_data;
mod training;
mod validate;
mod warm_start;

pub use audit::{Suspect, audit};
pub use class_shares::ClassShares;
pub use compare::{Comparison, Contest, Gap, Standing, compare};
pub(crate) use learning_curve::{LearningCurve, Point as CurvePoint, learning_curve, range_of_score};
pub use method::Method;
pub use optimise::{Design, Direction, Goal, Outlook, Prospect, Round, design, optimise};
pub use options::{EncoderKind, Options, Scale};
pub use several::share_between_targets;
pub use suggest::{Request, Suggestion, suggest};
pub use training::{Trained, train};
