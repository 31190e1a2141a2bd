//! The layers and default settings of the networks that are trained on images.

use super::planner::Planner;
use crate::Result;
use crate::data::{BatchSize, ImageSize};
use crate::model::{Frozen, Pretrained};
use crate::nn::{Arrays, Augment, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::ContextSettings;
use crate::recipes::EncoderKind;
use crate::recipes::flags::flag;
use crate::recipes::learners::{ClassifierDefaults, TrainableEncoder};
use crate::recipes::method::ClassifierLoss;

/// The small encoder halves its maps until their sides are no longer than this.
const LARGEST_FLATTENED: usize = 8;
/// From this side on, a patch is large enough for a first layer that shrinks it to a quarter.
const LARGE_PATCH: usize = 64;

/// What a network that is trained starts as.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Small,
    /// A residual network with these numbers of `blocks` in each stage, and `filters` in the first.
    Basic {
        blocks: &'static [usize],
        filters: usize,
        lr: f32,
    },
    Bottleneck(&'static [usize]),
    Paper,
    Pretrained(&'a Pretrained),
}

impl Start<'_> {
    /// `None` for an encoder that is not trained.
    pub fn of(kind: EncoderKind) -> Option<Self> {
        match kind {
            EncoderKind::Dictionary => None,
            EncoderKind::Small => Some(Self::Small),
            EncoderKind::Resnet8 => Some(Self::Basic { blocks: &[1, 1, 1], filters: 16, lr: 2e-3 }),
            EncoderKind::Resnet18 => Some(Self::Basic { blocks: &[2, 2, 2, 2], filters: 64, lr: 5e-4 }),
            EncoderKind::Resnet34 => Some(Self::Basic { blocks: &[3, 4, 6, 3], filters: 64, lr: 5e-4 }),
            EncoderKind::Resnet50 => Some(Self::Bottleneck(&[3, 4, 6, 3])),
            EncoderKind::Paper => Some(Self::Paper),
        }
    }

    /// The encoder for images that are cut into a `grid` of patches along each side.
    pub fn encoder(
        self,
        Planner { flags, data, .. }: &Planner,
        size: ImageSize,
        grid: usize,
    ) -> Result<TrainableEncoder> {
        let pooling = flag!(flags.pool).unwrap_or(if let Self::Paper = self { Pooling::Mean } else { Pooling::Grid });
        // Patches overlap by half.
        let patch_side = 2 * size.height.max(size.width) / grid.saturating_add(1);
        let residual = |blocks: &[usize], filters, bottleneck, norm| {
            let large_stem = patch_side >= LARGE_PATCH || matches!(self, Self::Paper);
            let layers = ResidualSpec { blocks: blocks.into(), filters, bottleneck, large_stem, norm };
            EncoderSpec::Residual { grid, layers }
        };
        let (encoder, lr) = match self {
            Self::Small => {
                let halvings = patch_side.div_ceil(4 * LARGEST_FLATTENED).next_power_of_two().ilog2() as usize;
                (EncoderSpec::Conv { grid, filters: [vec![16, 32, 64], vec![64; halvings]].concat(), width: 64 }, 2e-3)
            }
            Self::Basic { blocks, filters, lr } => (residual(blocks, filters, false, true), lr),
            Self::Bottleneck(blocks) => (residual(blocks, 64, true, true), 5e-4),
            Self::Paper => (residual(&[3, 4, 23], 64, true, false), 1.6e-4),
            Self::Pretrained(pretrained) => {
                let mut start = pretrained.for_size(size, grid, 1)?;
                start.network.pooling = pooling;
                return Ok(TrainableEncoder { start, lr: 2e-3 });
            }
        };
        let network = NetworkSpec { preprocessing: Preprocessing::fit(data)?, encoder, pooling };
        Ok(TrainableEncoder { start: Frozen { network, arrays: Arrays::new() }, lr })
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
    let flags = &planner.flags;
    let is_paper = matches!(start, Some(Start::Paper));
    let (patches, labeled, units) = if is_paper { (7, 8, 256) } else { (3, 16, 64) };
    // Only the contrastive methods cut an image into patches, unless the user says otherwise.
    let usual_grid = if loss.is_contrastive() { patches.min(size.height.min(size.width).max(2) - 1) } else { 1 };
    let grid = start.and_then(|_| flag!(flags.grid)).unwrap_or(usual_grid);
    // The paper leaves its contrastive methods without augmentation, and gives its baselines flips and crops.
    // On Fashion-MNIST, weak augmentation costs `cpc` two points.
    let (unlabeled, augment) = match loss {
        Cpc | Ccpc | Bsvm => (labeled, Augment::None),
        Supervised | MeanTeacher | CpcFixMatch => (labeled, Augment::Weak),
        FixMatch => (3 * labeled, Augment::Weak),
    };
    let mut encoder = start.map(|start| start.encoder(planner, size, grid)).transpose()?;
    let is_papers_method = matches!(loss, Cpc | Ccpc);
    if let Some(encoder) = encoder.as_mut().filter(|_| is_papers_method && flag!(flags.as_published)) {
        encoder.start.network.pooling = flag!(flags.pool).unwrap_or(Pooling::Mean);
    }
    Ok(ClassifierDefaults {
        encoder,
        in_all_directions: is_papers_method && !flag!(flags.as_published),
        context: ContextSettings { parts: if grid < 5 { 1 } else { 2 }, units },
        steps,
        batch: BatchSize { labeled, unlabeled },
        weight_decay: 1e-4,
        augmentation: planner.augmentation_or(augment),
    })
}
