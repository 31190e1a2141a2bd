//! Which encoder, and which defaults, each method has on images.

use std::time::Instant;

use super::classifier::Classifier;
use super::dictionary::{COMPONENT_IMAGES, Frozen};
use super::options::warn_unused;
use super::pool::{Pool, warn_of_network_flags};
use super::{EncoderKind, Method, Options, Trained, earlier, spreading, unsuited};
use crate::data::{BatchSize, Dataset};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Augment, Builder, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::ContextSettings;
use crate::train::{Observer, roughly};
use crate::{Error, Key, Result};

const STEPS: usize = 1500;
/// `auto` learns from this many unlabeled images at most.
const MOST_UNLABELED: usize = 20_000;
/// From this many labels on, a network adds to what the dictionary can do.
const MANY_LABELS: usize = 2000;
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
    let (method, preprocessing) = (options.method, Preprocessing::fit(data)?);
    if method == Method::Auto {
        return auto(gpu, data, preprocessing, options, observer);
    }
    if !method.is_classifier() {
        return Err(unsuited(method, "images", "auto, supervised, cpc, ccpc, mean-teacher, fixmatch or cpc+fixmatch"));
    }
    let mut classifier = classifier(method, preprocessing.clone(), options);
    if options.encoder == Some(EncoderKind::Dictionary) {
        if is_contrastive(method) {
            return Err(Error::input(format!(
                "{method} trains its encoder, and the dictionary is fixed; name another --encoder"
            )));
        }
        warn_unused("the dictionary", &[("--grid", options.grid.is_some()), ("--pool", options.pool.is_some())]);
        let Frozen { network, arrays } =
            dictionary(gpu, data, preprocessing, options, observer)?.rotated(Key(options.seed));
        classifier = Classifier { network, start: arrays, ..classifier };
    }
    classifier.train(gpu, data, options, observer)
}

fn auto(
    gpu: &Gpu,
    data: &Dataset,
    preprocessing: Preprocessing,
    options: &Options,
    observer: &mut Observer,
) -> Result<Trained> {
    let pool = Pool::new(data, MOST_UNLABELED, options);
    let with_network = options.encoder.map_or(pool.labeled() >= MANY_LABELS, |kind| kind != EncoderKind::Dictionary);
    let steps = pool.labeled().clamp(STEPS, if gpu.info().software { 2 * STEPS } else { 10 * STEPS });
    let network =
        with_network.then(|| Classifier { steps, ..classifier(Method::Fixmatch, preprocessing.clone(), options) });
    match &network {
        // A mistaken flag should not wait for the dictionary.
        Some(classifier) => drop(classifier.network.build(gpu, &mut Builder::random(1, Key(0)))?),
        None => {
            warn_of_network_flags(options);
            let flags = [
                ("--grid", options.grid.is_some()),
                ("--pool", options.pool.is_some()),
                ("--augment", options.augment.is_some()),
            ];
            warn_unused("the dictionary", &flags);
        }
    }
    let (images, beside) = (pool.examples.len(), if with_network { ", then blends in a fixmatch network" } else { "" });
    log::info!("auto fits --encoder dictionary, and spreads the labels over the neighbours of {images} images{beside}");
    let started = Instant::now();
    let frozen = dictionary(gpu, data, preprocessing, options, observer)?;
    let scale = images as f64 / data.examples.len().min(COMPONENT_IMAGES) as f64;
    log::info!("spreading the labels should take {}", roughly(scale * started.elapsed().as_secs_f64()));
    let linear = pool.linear(|| spreading::fit(gpu, &pool, &frozen, observer))?;
    pool.finish(gpu, linear, network, options, observer)
}

pub(super) fn dictionary(
    gpu: &Gpu,
    data: &Dataset,
    preprocessing: Preprocessing,
    options: &Options,
    observer: &mut Observer,
) -> Result<Frozen> {
    if let Some((network, arrays)) = earlier::encoder(options, |encoder| matches!(encoder, EncoderSpec::Dictionary(_)))
    {
        return Ok(Frozen { network, arrays });
    }
    options.checkpoints.remember("dictionary", || {
        Frozen::dictionary(gpu, &data.examples, preprocessing, !options.no_flip, Key(options.seed), observer)
    })
}

fn is_contrastive(method: Method) -> bool {
    matches!(method, Method::Cpc | Method::Ccpc | Method::CpcFixmatch)
}

fn classifier(method: Method, preprocessing: Preprocessing, options: &Options) -> Classifier {
    let (kind, sides) = (options.encoder.unwrap_or(EncoderKind::Small), preprocessing.shape()[..2].to_vec());
    let (shorter, longer) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
    let is_paper = kind == EncoderKind::Paper;
    let usual_grid = (if is_paper { 7 } else { 3 }).min(shorter.max(2) - 1);
    let grid = options.grid.unwrap_or(if is_contrastive(method) { usual_grid } else { 1 });
    let encoder = encoder(kind, grid, 2 * longer / grid.saturating_add(1));
    let pooling = options.pool.unwrap_or(if is_paper { Pooling::Mean } else { Pooling::Grid });
    let labeled = if is_paper { 8 } else { 16 };
    Classifier {
        method,
        network: NetworkSpec { preprocessing, encoder, pooling },
        context: ContextSettings { parts: if grid < 5 { 1 } else { 2 }, units: if is_paper { 256 } else { 64 } },
        start: Arrays::new(),
        steps: STEPS,
        batch: BatchSize { labeled, unlabeled: if method == Method::Fixmatch { 3 * labeled } else { labeled } },
        lr: match kind {
            EncoderKind::Small | EncoderKind::Resnet8 => 2e-3,
            EncoderKind::Dictionary => 2e-2,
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
        // A dictionary takes the place of this one once it has been fitted.
        EncoderKind::Small | EncoderKind::Dictionary => {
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
