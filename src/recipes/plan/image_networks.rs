//! The layers and default settings of the networks that are trained on images.

use super::planner::Planner;
use crate::Result;
use crate::data::{BatchSize, ImageSize, recolouring_hurts};
use crate::model::{Frozen, Pretrained};
use crate::nn::{Arrays, Augment, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::{ContextSettings, Head};
use crate::recipes::EncoderKind;
use crate::recipes::flags::flag;
use crate::recipes::learners::{ClassifierDefaults, Length, TrainableEncoder};
use crate::recipes::method::ClassifierLoss;

/// The quick and small encoders halve their maps until their sides are no longer than this.
const LARGEST_FLATTENED: usize = 8;
/// From this side on, a patch is large enough for a first layer that shrinks it to a quarter.
const LARGE_PATCH: usize = 64;
/// Up to this side, a patch shows too little to be understood without its place.
const TINY_PATCH: usize = 8;

/// The quick encoder's features of a patch. The contrastive layers read `REDUCED_WIDTH` of them.
const QUICK_WIDTH: usize = 256;
const REDUCED_WIDTH: usize = 64;
/// With layer norm after every layer, only a high rate with a strong decay keeps the quick encoder's weights moving.
const QUICK_LR: f32 = 1.5e-2;
const QUICK_WEIGHT_DECAY: f32 = 0.2;
const USUAL_WEIGHT_DECAY: f32 = 1e-4;
/// Up to this many labels for each class, the contrastive loss weighs as much as the labels' loss. Beyond, the labels
/// know more than it does, and its weight falls in proportion. The paper's weight rises instead, with which `cpc` gets
/// worse as labels are added.
const FEW_LABELS_PER_CLASS: f32 = 60.0;
/// A network learns unaugmented labels by heart much sooner, so the contrastive loss then weighs this many times more.
const UNAUGMENTED_FACTOR: f32 = 3.0;
/// The examples in a step of `cpc` and `ccpc`, and how many of them are unlabeled while labels are few.
const CONTRASTIVE_BATCH: usize = 32;
const MOST_UNLABELED: f32 = 20.0;

/// What a network that is trained starts as.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Quick,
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
            EncoderKind::Quick => Some(Self::Quick),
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
        planner @ Planner { flags, data, .. }: &Planner,
        size: ImageSize,
        grid: usize,
    ) -> Result<TrainableEncoder> {
        // Patches overlap by half.
        let patch_side = 2 * size.height.max(size.width) / grid.saturating_add(1);
        // A patch's place matters where patches are tiny or pictures are aligned: grid pooling gains five points on small
        // digits. On photos it loses two, with the quick encoder's many features.
        let pooling = flag!(flags.pool).unwrap_or_else(|| {
            let ignores_places = match self {
                Self::Paper => true,
                Self::Quick => patch_side > TINY_PATCH && !planner.faces_one_way(),
                _ => false,
            };
            if ignores_places { Pooling::Mean } else { Pooling::Grid }
        });
        let residual = |blocks: &[usize], filters, bottleneck, norm| {
            let large_stem = patch_side >= LARGE_PATCH || matches!(self, Self::Paper);
            let layers = ResidualSpec { blocks: blocks.into(), filters, bottleneck, large_stem, norm };
            EncoderSpec::Residual { grid, layers }
        };
        // The usual layers halve the sides twice.
        let halvings = patch_side.div_ceil(4 * LARGEST_FLATTENED).next_power_of_two().ilog2() as usize;
        let filters = |usual: &[usize]| [usual, &vec![64; halvings]].concat();
        let (encoder, lr) = match self {
            Self::Quick => (EncoderSpec::Strided { grid, filters: filters(&[32, 48]), width: QUICK_WIDTH }, QUICK_LR),
            Self::Small => (EncoderSpec::Conv { grid, filters: filters(&[16, 32, 64]), width: 64 }, 2e-3),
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
    length: Length,
) -> Result<ClassifierDefaults> {
    use ClassifierLoss::*;
    let flags = &planner.flags;
    let is_papers_method = matches!(loss, Cpc | Ccpc);
    let is_as_published = is_papers_method && flag!(flags.as_published);
    let has_papers_encoder = matches!(start, Some(Start::Paper));
    let is_quick = matches!(start, Some(Start::Quick));
    let (patches, labeled, units) = if has_papers_encoder { (7, 8, 256) } else { (3, 16, 64) };
    // Only the contrastive methods cut an image into patches, unless the user says otherwise.
    let usual_grid = if loss.is_contrastive() { patches.min(size.height.min(size.width).max(2) - 1) } else { 1 };
    let grid = start.and_then(|_| flag!(flags.grid)).unwrap_or(usual_grid);
    let mut encoder = start.map(|start| start.encoder(planner, size, grid)).transpose()?;
    if let Some(encoder) = encoder.as_mut().filter(|_| is_as_published) {
        encoder.start.network.pooling = flag!(flags.pool).unwrap_or(Pooling::Mean);
    }

    // Jitter and smoothed labels were tuned for classifiers that start at random weights. Other networks follow the paper,
    // which leaves its contrastive methods without augmentation, and gives its baselines flips and crops.
    let is_tuned =
        !is_as_published && loss != Bsvm && !matches!(start, None | Some(Start::Paper | Start::Pretrained(_)));
    let augment = || match loss {
        _ if is_tuned && recolouring_hurts(planner.data) => Augment::Weak,
        _ if is_tuned => Augment::Jitter,
        Cpc | Ccpc | Bsvm => Augment::None,
        Supervised | MeanTeacher | FixMatch | CpcFixMatch => Augment::Weak,
    };
    let has_own_weight = is_papers_method && !is_as_published;
    let labels_per_class = planner.labels as f32 / planner.data.schema.outputs() as f32;
    let scarcity = (FEW_LABELS_PER_CLASS / labels_per_class).min(1.0);
    let augmentation = planner.augmentation_or(augment);
    let contrastive_weight = scarcity * if augmentation.strength == Augment::None { UNAUGMENTED_FACTOR } else { 1.0 };
    let batch = if has_own_weight && !has_papers_encoder {
        let unlabeled = (MOST_UNLABELED * scarcity.sqrt()).ceil() as usize;
        BatchSize { labeled: CONTRASTIVE_BATCH - unlabeled, unlabeled }
    } else {
        BatchSize { labeled, unlabeled: if loss == FixMatch { 3 * labeled } else { labeled } }
    };
    let parts = if grid < 5 { 1 } else { 2 };
    // The next patch overlaps the context. Without jitter, its pixels give it away, and predicting it teaches nothing.
    let skips_overlap = is_quick && has_own_weight && augmentation.strength != Augment::Jitter && grid > parts + 1;
    let reduced_width = is_quick.then_some(REDUCED_WIDTH);
    Ok(ClassifierDefaults {
        encoder,
        context: ContextSettings { parts, skipped: skips_overlap.into(), units, reduced_width },
        in_all_directions: has_own_weight,
        contrastive_weight: has_own_weight.then_some(contrastive_weight),
        length,
        // With smoothed labels, no prediction would be confident enough to become a pseudo-label.
        head: if is_tuned && !matches!(loss, FixMatch | CpcFixMatch) { Head::Smoothed } else { Head::Softmax },
        batch,
        weight_decay: if is_quick { QUICK_WEIGHT_DECAY } else { USUAL_WEIGHT_DECAY },
        augmentation,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{SplitKind, Structure};
    use crate::gpu::Gpu;
    use crate::recipes::toy_data::{data, options};

    /// The contrastive loss's weight, and the labeled examples in a step.
    fn mixture(labels: usize, flags: &str) -> (Option<f32>, usize) {
        let data = &data("images", true, labels, 10);
        let options = &options(flags);
        let structure = &Structure::plain(data);
        let planner = Planner::new(options, data, Gpu::for_native_tests().budget(), structure, SplitKind::Random);
        let size = ImageSize { height: 4, width: 4, channels: 1 };
        let defaults =
            classifier_defaults(&planner, size, Some(Start::Quick), ClassifierLoss::Cpc, Length::OF_IMAGES).unwrap();
        (defaults.contrastive_weight, defaults.batch.labeled)
    }

    #[test]
    fn cpc_relies_more_on_its_labels_as_they_grow_unless_it_follows_the_paper() {
        let by_labels = [30, 180, 720].map(|labels| mixture(labels, ""));
        assert_eq!(by_labels, [(Some(1.0), 12), (Some(1.0), 12), (Some(0.25), 22)]);
        assert_eq!(mixture(720, "--as-published"), (None, 16));
    }
}
