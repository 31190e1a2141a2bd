//! Which encoder, and which defaults, each method has on images.

use super::classifier::Classifier;
use super::options::warn_unused;
use super::{EncoderKind, Method, Options, Trained, unsuited};
use crate::data::{BatchSize, Dataset};
use crate::gpu::Gpu;
use crate::nn::{Augment, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::ContextSettings;
use crate::train::Observer;
use crate::{Error, Result};

/// The small encoder halves its maps until their sides are no longer than this.
const LARGEST_FLATTENED: usize = 8;
/// From this side on, a patch is large enough for a stem that quarters it.
const LARGE_PATCH: usize = 64;

pub(super) fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    if data.schema.classes.is_none() {
        return Err(Error::input(
            "images can only be classified; give classes as labels, or use --task classification",
        ));
    }
    let method = match options.method {
        Method::Auto => Method::Fixmatch,
        method if method.is_classifier() => method,
        other => {
            return Err(unsuited(
                other,
                "images",
                "auto, supervised, cpc, ccpc, mean-teacher, fixmatch or cpc+fixmatch",
            ));
        }
    };
    warn_unused(
        &format!("{method} for images"),
        &[("--alpha", options.alpha.is_some() && method == Method::Supervised)],
    );
    classifier(method, Preprocessing::fit(data)?, options).train(gpu, data, options, observer)
}

fn classifier(method: Method, preprocessing: Preprocessing, options: &Options) -> Classifier {
    let (kind, sides) = (options.encoder.unwrap_or(EncoderKind::Small), preprocessing.shape()[..2].to_vec());
    let (shorter, longer) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
    let is_paper = kind == EncoderKind::Paper;
    let grid = options.grid.unwrap_or(match method {
        Method::Cpc | Method::Ccpc | Method::CpcFixmatch => (if is_paper { 7 } else { 3 }).min(shorter.max(2) - 1),
        _ => 1,
    });
    let encoder = encoder(kind, grid, 2 * longer / grid.saturating_add(1));
    let pooling = options.pool.unwrap_or(if is_paper { Pooling::Mean } else { Pooling::Grid });
    let labeled = if is_paper { 8 } else { 16 };
    Classifier {
        method,
        network: NetworkSpec { preprocessing, encoder, pooling },
        context: ContextSettings { parts: if grid < 5 { 1 } else { 2 }, units: if is_paper { 256 } else { 64 } },
        steps: 1500,
        batch: BatchSize { labeled, unlabeled: if method == Method::Fixmatch { 3 * labeled } else { labeled } },
        lr: match kind {
            EncoderKind::Small | EncoderKind::Resnet8 => 2e-3,
            EncoderKind::Paper => 1.6e-4,
            _ => 5e-4,
        },
        weight_decay: 1e-4,
        // The paper leaves its contrastive methods without augmentation, and gives its baselines flips and crops.
        augment: if matches!(method, Method::Cpc | Method::Ccpc) { Augment::None } else { Augment::Weak },
    }
}

fn encoder(kind: EncoderKind, grid: usize, patch_side: usize) -> EncoderSpec {
    let basic = |blocks: &[usize], filters| ResidualSpec {
        blocks: blocks.to_vec(),
        filters,
        bottleneck: false,
        large_stem: patch_side >= LARGE_PATCH,
        norm: true,
    };
    let layers = match kind {
        EncoderKind::Small => {
            let further = patch_side.div_ceil(4 * LARGEST_FLATTENED).next_power_of_two().ilog2() as usize;
            return EncoderSpec::Conv { grid, filters: [vec![16, 32, 64], vec![64; further]].concat(), width: 64 };
        }
        EncoderKind::Resnet8 => basic(&[1, 1, 1], 16),
        EncoderKind::Resnet18 => basic(&[2, 2, 2, 2], 64),
        EncoderKind::Resnet34 => basic(&[3, 4, 6, 3], 64),
        EncoderKind::Resnet50 => ResidualSpec { bottleneck: true, ..basic(&[3, 4, 6, 3], 64) },
        EncoderKind::Paper => {
            ResidualSpec { bottleneck: true, large_stem: true, norm: false, ..basic(&[3, 4, 23], 64) }
        }
    };
    EncoderSpec::Residual { grid, layers }
}
