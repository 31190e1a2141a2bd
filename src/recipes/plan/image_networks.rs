//! The layers and default settings of the networks that are trained on images.

use super::planner::Planner;
use crate::Result;
use crate::data::{BatchSize, ImageSize};
use crate::model::{Frozen, Pretrained};
use crate::nn::{Arrays, Augment, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::ContextSettings;
use crate::recipes::learners::{ClassifierDefaults, TrainableEncoder};
use crate::recipes::method::ClassifierLoss;

/// The small encoder halves its maps until their sides are no longer than this.
const LARGEST_FLATTENED: usize = 8;
/// From this side on, a patch is large enough for a first layer that shrinks it to a quarter.
const LARGE_PATCH: usize = 64;

/// The layers of a network that starts at random.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layers {
    Small,
    Resnet8,
    Resnet18,
    Resnet34,
    Resnet50,
    Paper,
}

/// What a network that is trained starts as.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Random(Layers),
    Pretrained(&'a Pretrained),
}

impl Start<'_> {
    fn is_paper(self) -> bool {
        matches!(self, Self::Random(Layers::Paper))
    }

    /// The patches along a side. Only the contrastive methods cut an image up, unless the user says otherwise.
    pub fn grid(self, planner: &Planner, size: ImageSize, is_contrastive: bool) -> usize {
        let contrastive_grid = (if self.is_paper() { 7 } else { 3 }).min(size.height.min(size.width).max(2) - 1);
        planner.flags.grid.or(if is_contrastive { contrastive_grid } else { 1 })
    }

    pub fn encoder(self, planner: &Planner, size: ImageSize, grid: usize) -> Result<TrainableEncoder> {
        let pooling = planner.flags.pool.or(if self.is_paper() { Pooling::Mean } else { Pooling::Grid });
        Ok(match self {
            Self::Pretrained(pretrained) => {
                let Frozen { network, arrays } = pretrained.frozen(size, grid, 1);
                TrainableEncoder { network: NetworkSpec { pooling, ..network }, weights: arrays, lr: 2e-3 }
            }
            Self::Random(layers) => {
                // Patches overlap by half.
                let (encoder, lr) = layers.with_rate(grid, 2 * size.height.max(size.width) / grid.saturating_add(1));
                let network = NetworkSpec { preprocessing: Preprocessing::fit(planner.data)?, encoder, pooling };
                TrainableEncoder { network, weights: Arrays::new(), lr }
            }
        })
    }
}

impl Layers {
    /// The encoder for patches with this longer side, and the learning rate that suits it.
    fn with_rate(self, grid: usize, patch_side: usize) -> (EncoderSpec, f32) {
        let large_stem = patch_side >= LARGE_PATCH;
        let basic = |blocks: &[usize], filters| ResidualSpec {
            blocks: blocks.into(),
            filters,
            bottleneck: false,
            large_stem,
            norm: true,
        };
        let (layers, lr) = match self {
            Self::Small => {
                let halvings = patch_side.div_ceil(4 * LARGEST_FLATTENED).next_power_of_two().ilog2() as usize;
                let filters = [vec![16, 32, 64], vec![64; halvings]].concat();
                return (EncoderSpec::Conv { grid, filters, width: 64 }, 2e-3);
            }
            Self::Resnet8 => (basic(&[1, 1, 1], 16), 2e-3),
            Self::Resnet18 => (basic(&[2, 2, 2, 2], 64), 5e-4),
            Self::Resnet34 => (basic(&[3, 4, 6, 3], 64), 5e-4),
            Self::Resnet50 => (ResidualSpec { bottleneck: true, ..basic(&[3, 4, 6, 3], 64) }, 5e-4),
            Self::Paper => {
                (ResidualSpec { bottleneck: true, large_stem: true, norm: false, ..basic(&[3, 4, 23], 64) }, 1.6e-4)
            }
        };
        (EncoderSpec::Residual { grid, layers }, lr)
    }
}

/// The settings of a classifier with this loss. Without a network to `start` from, it trains on a frozen encoder.
pub(super) fn classifier_defaults(
    planner: &Planner,
    size: ImageSize,
    start: Option<Start>,
    loss: ClassifierLoss,
    steps: usize,
) -> Result<ClassifierDefaults> {
    use ClassifierLoss::*;
    let grid = start.map_or(1, |start| start.grid(planner, size, loss.is_contrastive()));
    let (labeled, units) = if start.is_some_and(Start::is_paper) { (8, 256) } else { (16, 64) };
    // The paper leaves its contrastive methods without augmentation, and gives its baselines flips and crops.
    let (unlabeled, augment) = match loss {
        Cpc | Ccpc => (labeled, Augment::None),
        Supervised | MeanTeacher | CpcFixMatch => (labeled, Augment::Weak),
        FixMatch => (3 * labeled, Augment::Weak),
    };
    Ok(ClassifierDefaults {
        encoder: start.map(|start| start.encoder(planner, size, grid)).transpose()?,
        context: ContextSettings { parts: if grid < 5 { 1 } else { 2 }, units },
        steps,
        batch: BatchSize { labeled, unlabeled },
        weight_decay: 1e-4,
        augmentation: planner.flags.augmentation(augment),
    })
}
