//! What a user can choose about training.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::warm_start::WarmStart;
use super::{ClassShares, Method};
use crate::data::{Dataset, SplitKind};
use crate::gpu::{Gpu, Precision};
use crate::migrations::fill_in;
use crate::model::{Model, Pretrained, TargetRange};
use crate::nn::{Augment, Pooling};
use crate::objectives::{CustomObjective, Head};
use crate::settings::{ALPHA, BATCH, FLIP, FOLDS, LABELED_BATCH, LR, NO_FLIP, RANGE, STEPS, TIME, WEIGHT_DECAY};
use crate::train::{Checkpoints, Ranks};
use crate::{Error, Key, Result};

const MAX_FOLDS: usize = 20;

/// The encoders that a user can name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EncoderKind {
    /// For images: one layer of filters that is fitted without labels, and then fixed.
    Dictionary,
    /// For images: two strided convolutions or more, and a layer of 256 features. It takes half the time of `small`.
    Quick,
    /// For images, three convolutions or more; for texts, 32 filters of each width.
    Small,
    /// A residual network of three narrow blocks.
    Resnet8,
    /// ResNet-18 v2, with layer norm.
    Resnet18,
    /// ResNet-34 v2, with layer norm.
    Resnet34,
    /// ResNet-50 v2, with layer norm.
    Resnet50,
    /// The contrastive paper's, with its other settings: three stages of ResNet-101 v2, or 128 filters of each width.
    Paper,
}

/// The scale on which a number is learned.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scale {
    /// Both, as far as held-out labels bear each out.
    #[default]
    Auto,
    /// The number itself. Its predictions and intervals may be negative.
    Linear,
    /// Its logarithm, for a quantity whose errors grow with its size.
    Log,
}

/// Another column that is being learned from the same rows.
#[derive(Debug)]
pub(crate) struct OtherTarget {
    pub name: String,
    pub values: Vec<Option<f64>>,
}

/// The options of [`train`](super::train). Each `None` is chosen to suit the method and the data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// How to train.
    pub method: Method,
    /// Decides every random draw.
    pub seed: u64,
    /// The updates in each stage of training.
    pub steps: Option<usize>,
    /// How long a network trains, in place of `steps`.
    pub time: Option<Duration>,
    /// What reads images or texts.
    pub encoder: Option<EncoderKind>,
    /// The images, texts or labeled rows in a step.
    pub batch: Option<usize>,
    /// The network's learning rate.
    pub lr: Option<f32>,
    /// AdamW's decay of weights.
    pub weight_decay: Option<f32>,
    /// The weight of the second term of the method's loss.
    pub alpha: Option<f32>,
    /// The folds of the labels, for the held-out score and the calibration.
    pub folds: Option<usize>,
    /// What the operands of products are rounded to: f16 while a network of images or texts trains, or int8 in the frozen
    /// transformer that [`Runtime::load`](crate::runtime::Runtime::load) opens.
    pub precision: Option<Precision>,
    /// The patches along a side of an image; 1 is the whole image.
    pub grid: Option<usize>,
    /// How the classifier combines the patches.
    pub pool: Option<Pooling>,
    /// How training images are varied.
    pub augment: Option<Augment>,
    /// Never mirror an image.
    pub no_flip: bool,
    /// Train a pretrained ResNet too, at a hundredth of `lr`.
    pub fine_tune: bool,
    /// What a network's classifier learns by.
    pub head: Option<Head>,
    /// Run a paper's method by its recipe, without our departures.
    pub as_published: bool,
    /// The scale on which a number is learned.
    pub scale: Option<Scale>,
    /// Learn from every number, even one that looks like a slipped decimal point.
    pub trust_labels: bool,
    /// How labels are held out for the score that leads.
    pub split: Option<SplitKind>,
    /// The values that the target can take.
    pub range: Option<TargetRange>,
    /// The classes' true shares.
    pub class_shares: Option<ClassShares>,
    /// Read a date as a number alone, without its hour, weekday and season.
    pub no_calendar: bool,
    /// Always take an image and its mirror image for the same.
    pub flip: bool,
    /// How many of a step's images or texts are labeled, for a method that also learns from unlabeled examples.
    pub labeled_batch: Option<usize>,
    /// With `as_published`, start `dkl` or `ssdkl` at the trained `nn-gp`, and not at random weights.
    pub start_from_nn: bool,
    /// What `auto` may learn from, beside this target.
    #[serde(skip)]
    pub(crate) other_targets: Vec<Arc<OtherTarget>>,
    /// An encoder of images or texts to use. It is frozen, unless it is a ResNet and `fine_tune` is set.
    #[serde(skip)]
    pub pretrained: Option<Arc<Pretrained>>,
    /// The processes that share each step. All must call `train` with the same data and options.
    #[serde(skip)]
    pub ranks: Ranks,
    /// A model to start from. The data must have been read [`like`](crate::data::ReadOptions::like) it.
    #[serde(skip)]
    pub from: Option<Arc<Model>>,
    /// Where progress is saved, and resumed from.
    #[serde(skip)]
    pub checkpoints: Checkpoints,
    /// Takes the place of the method's loss. The method, which must train a classifier of images or texts, still
    /// decides the encoder and the batch.
    #[serde(skip)]
    pub objective: Option<CustomObjective>,
    /// The steps of every stage while it is profiled. Unlike `steps`, this draws no warning where there is no stage.
    #[serde(skip)]
    pub(crate) profiled_steps: Option<usize>,
}

impl Options {
    pub(crate) fn has_other_targets(&self) -> bool {
        self.checkpoints.is_part()
    }

    pub(super) fn warm_start(&self) -> WarmStart<'_> {
        WarmStart(self.from.as_deref())
    }

    /// The [`largest_side`](crate::data::ReadOptions::largest_side) of images that suits the encoder and the device.
    pub fn largest_side(&self, gpu: &Gpu) -> usize {
        use EncoderKind::*;
        match (self.encoder, gpu.budget().is_ample) {
            (Some(Paper), _) => 256,
            (Some(Resnet18 | Resnet34 | Resnet50), true) => 128,
            (None | Some(Dictionary | Quick | Small | Resnet8), true) => 64,
            (None | Some(Dictionary | Quick | Small | Resnet8 | Resnet18 | Resnet34 | Resnet50), false) => 48,
        }
    }

    /// These options, with the defaults filled in that the run began under, where its checkpoint names any.
    pub(super) fn with_kept_defaults(&self, data: &Dataset) -> Result<Self> {
        self.checkpoints.finish_migration(&serde_json::json!(self), data);
        let Self { other_targets, pretrained, ranks, from, checkpoints, objective, profiled_steps, .. } = self.clone();
        let filled = fill_in(self, &checkpoints.kept().options)?;
        Ok(Self { other_targets, pretrained, ranks, from, checkpoints, objective, profiled_steps, ..filled })
    }

    /// A hash of all that decides the model. Checkpoints store it, so the fields must keep their names and their order.
    /// An option that is not set does not count, which lets later releases add options.
    pub(super) fn fingerprint(&self) -> u64 {
        // The encoder's own hash tells its precision, so the default counts as f32.
        let all = serde_json::json!(Self { precision: Some(self.precision.unwrap_or_default()), ..self.clone() });
        let set = all.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != false);
        let start = Key(self.from.as_ref().map_or(0, |model| model.fingerprint().into()));
        let start = self.pretrained.iter().fold(start, |key, weights| key.at(weights.fingerprint() as usize));
        set.fold(start, |key, (name, value)| key.named(name).named(&value.to_string())).0
    }

    /// Refuses values that are out of range. The plan refuses those that do not suit the data.
    pub(crate) fn check(&self) -> Result<()> {
        let at_least = |value: Option<f32>, least: f32| value.is_none_or(|value| value.is_finite() && value >= least);
        let rules = [
            (self.steps != Some(0), format!("{STEPS} must be 1 or more")),
            (self.time != Some(Duration::ZERO), format!("{TIME} must be above 0")),
            (self.batch.is_none_or(|batch| batch > 1), format!("{BATCH} must be 2 or more")),
            (self.labeled_batch != Some(0), format!("{LABELED_BATCH} must be 1 or more")),
            (at_least(self.lr, f32::MIN_POSITIVE), format!("{LR} must be a number above 0")),
            (at_least(self.weight_decay, 0.0), format!("{WEIGHT_DECAY} must be a number, 0 or more")),
            (at_least(self.alpha, 0.0), format!("{ALPHA} must be a number, 0 or more")),
            (
                self.range.is_none_or(TargetRange::is_sound),
                format!("{RANGE} must go from a lower number to a higher one"),
            ),
            (!(self.flip && self.no_flip), format!("{FLIP} and {NO_FLIP} say the opposite; leave one out")),
            (self.folds.is_none_or(|n| (1..=MAX_FOLDS).contains(&n)), format!("{FOLDS} must be from 1 to {MAX_FOLDS}")),
        ];
        rules.into_iter().try_for_each(|(holds, rule)| if holds { Ok(()) } else { Err(Error::Input(rule)) })
    }
}
