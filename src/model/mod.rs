//! The saved model, prediction with it, and reading the weights of pretrained encoders.
//!
//! A model is a weighted list of *members*, each a network and a head, and a calibration of their blend. Where members
//! share a frozen encoder, the model holds it once, as its *trunk*. A new kind of predictor is a new file in `heads/`.

mod batch_shift;
mod blend;
mod calibration;
mod conditioning;
pub(crate) mod container;
#[cfg(test)]
mod damage_tests;
pub(crate) mod evaluator;
mod export;
mod familiar;
mod feature_cache;
mod fields;
mod format;
mod frozen;
mod heads;
mod member;
mod novelty;
mod outputs;
pub(crate) mod predictor;
mod pretrained;
mod range;
mod reconstruction;
mod runner;
mod saved;
mod several;
mod targets;
mod units;

pub(crate) use batch_shift::BatchShift;
pub use calibration::Predictions;
pub(crate) use calibration::{Calibration, Shape};
pub use evaluator::{Evaluation, Evaluator, Scores};
pub(crate) use export::Export;
pub(crate) use familiar::Caution;
pub(crate) use format::FILE_NAME;
#[doc(hidden)]
pub use format::FORMAT_VERSION;
pub(crate) use frozen::{Extractor, Frozen};
pub(crate) use heads::{HeadSpec, TreeHead, TreeKind};
pub(crate) use member::{Architecture, Member};
pub(crate) use novelty::{KnownGroups, KnownPeriod, Novelty, OtherBlend};
pub(crate) use outputs::Outputs;
pub use predictor::Predictor;
pub(crate) use predictor::{Cautioned, OnDevice};
#[doc(hidden)]
pub use pretrained::Pretrained;
pub(crate) use pretrained::{AUTO_IMAGE_PATCH, AUTO_IMAGE_SIDE, Medium, USUAL_PRETRAINED};
pub(crate) use range::TargetRange;
pub(crate) use runner::Runner;
pub use saved::Model;
pub(crate) use units::{LogScale, Units};
