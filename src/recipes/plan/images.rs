//! Which encoder, and which defaults, each method has on images.

use std::sync::Arc;
use std::time::Instant;

use crate::data::{BatchSize, Dataset, ImageSize};
use crate::gpu::Gpu;
use crate::model::{Frozen, Pretrained, USUAL_PRETRAINED};
use crate::nn::{Arrays, Augment, Builder, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec};
use crate::objectives::ContextSettings;
use crate::recipes::classifier::Classifier;
use crate::recipes::dictionary::{self, COMPONENT_IMAGES};
use crate::recipes::encoded::{Encoded, Use, extract, rotated};
use crate::recipes::options::warn_unused;
use crate::recipes::pool::{Pool, pooled, warn_of_network_flags};
use crate::recipes::{EncoderKind, Method, Options, Trained, earlier, pretrained, spreading, transfer};
use crate::train::{Observer, roughly};
use crate::{Error, Key, Result};

const FINE_TUNING_STEPS: usize = 300;
const STEPS: usize = 1500;
/// For a linear layer on features of unit length.
const FROZEN_RATE: f32 = 2e-2;
/// `auto` learns from this many unlabeled images at most.
const MOST_UNLABELED: usize = 20_000;
/// From this many labels on, a network adds to what the dictionary can do.
const MANY_LABELS: usize = 2000;
/// The small encoder halves its maps until their sides are no longer than this.
const LARGEST_FLATTENED: usize = 8;
/// From this side on, a patch is large enough for a stem that quarters it.
const LARGE_PATCH: usize = 64;

/// The images of one run.
pub(crate) struct Job<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    pub size: ImageSize,
    pub options: &'a Options,
}

pub(crate) fn train(
    gpu: &Gpu,
    data: &Dataset,
    size: ImageSize,
    options: &Options,
    observer: &mut Observer,
) -> Result<Trained> {
    let inherited = || options.from.as_deref().filter(|_| options.encoder.is_none()).and_then(Pretrained::of);
    let pretrained = options.pretrained.clone().or_else(|| inherited().map(Arc::new));
    if pretrained.is_none() && options.fine_tune {
        return Err(Error::input(format!(
            "--fine-tune needs weights to start at; add --pretrained {USUAL_PRETRAINED}"
        )));
    }
    if pretrained.is_none() && options.method == Method::Auto && (size.channels == 3 || size.height > 32) {
        log::info!("for photos, --pretrained {USUAL_PRETRAINED} (a download of 47 MB) usually does far better");
    }
    if options.pretrained.is_some() && earlier::encoder(options, |it| it.is_fine_tuned()).is_some() && options.fine_tune
    {
        log::warn!("where it fits, the fine-tuned encoder of --from goes on in place of --pretrained");
    }
    let options = &Options { pretrained, ..options.clone() };
    let (job, method, has_classes) = (Job { gpu, data, size, options }, options.method, data.schema.classes.is_some());
    // Without views of the images, what a frozen encoder says about them never changes.
    let needs_no_images = method == Method::Supervised && options.augment.is_none() && options.objective.is_none();
    let mut trained = if method == Method::Auto && has_classes {
        job.auto(observer)
    } else if method.is_classifier() && !(needs_no_images && options.pretrained.is_some() && job.is_frozen()) {
        job.classify(observer)
    } else {
        job.cross_fit(observer)
    }?;
    trained.model.split_off_trunk();
    Ok(trained)
}

impl Job<'_> {
    fn is_frozen(&self) -> bool {
        let Options { encoder, pretrained, fine_tune, .. } = self.options;
        *encoder == Some(EncoderKind::Dictionary) || (pretrained.is_some() && !fine_tune)
    }

    /// Whether the user has asked for an encoder that learns.
    fn names_a_network(&self) -> bool {
        !self.is_frozen() && (self.options.encoder.is_some() || self.options.fine_tune)
    }

    fn warn_of_patch_flags(&self) {
        warn_unused(
            "a frozen encoder",
            &[("--grid", self.options.grid.is_some()), ("--pool", self.options.pool.is_some())],
        );
    }

    fn classify(&self, observer: &mut Observer) -> Result<Trained> {
        let Self { gpu, data, options, .. } = *self;
        let mut classifier = self.classifier(options.method)?;
        if self.is_frozen() {
            if is_contrastive(options.method) {
                let remedy = if options.pretrained.is_some() { "add --fine-tune" } else { "name another --encoder" };
                return Err(Error::input(format!(
                    "{} trains its encoder, and this one is fixed; {remedy}",
                    options.method
                )));
            }
            self.warn_of_patch_flags();
            let frozen = match options.pretrained {
                Some(_) => self.encode(&pooled(data, COMPONENT_IMAGES, options), observer)?.frozen,
                None => self.dictionary(observer)?,
            };
            let Frozen { network, arrays } = rotated(frozen, Key(options.seed));
            classifier = Classifier { network, start: arrays, lr: FROZEN_RATE, ..classifier };
        }
        classifier.train(gpu, data, options, observer)
    }

    fn cross_fit(&self, observer: &mut Observer) -> Result<Trained> {
        let Self { gpu, data, options, .. } = *self;
        let trains = match options.method {
            Method::Gp => false,
            Method::Auto => self.names_a_network(),
            _ => !self.is_frozen(),
        };
        let trainable = trains.then(|| self.classifier(options.method)).transpose()?;
        let is_untrained = options.method == Method::Gp && self.names_a_network();
        if is_untrained {
            log::warn!("gp leaves the encoder as it starts; --method dkl trains it under a Gaussian process");
        }
        if !trains {
            self.warn_of_patch_flags();
        }
        let encode = |chosen: &[usize], observer: &mut Observer| match is_untrained && !options.fine_tune {
            true => self.encode_untrained(chosen, observer),
            false => self.encode(chosen, observer),
        };
        transfer::train(gpu, data, options, trainable, encode, observer)
    }

    fn auto(&self, observer: &mut Observer) -> Result<Trained> {
        let Self { gpu, data, options, .. } = *self;
        let pool = Pool::new(data, MOST_UNLABELED, options);
        let with_network = self.names_a_network() || (!self.is_frozen() && pool.labeled() >= MANY_LABELS);
        let mut network = with_network.then(|| self.classifier(Method::Fixmatch)).transpose()?;
        if let Some(Classifier { network, steps, .. }) = &mut network {
            *steps = pool.labeled().clamp(*steps, *steps * if gpu.budget().is_ample() { 10 } else { 2 });
            // A mistaken flag should not wait for the features.
            network.build(gpu, &mut Builder::random(1, Key(0)))?;
        } else {
            options.ranks.require_one("auto without --encoder or --fine-tune")?;
            warn_of_network_flags(options);
            self.warn_of_patch_flags();
            warn_unused("a frozen encoder", &[("--augment", options.augment.is_some())]);
        }
        let first =
            if options.pretrained.is_some() { "freezes the pretrained encoder" } else { "fits --encoder dictionary" };
        let (images, last) =
            (pool.examples.len(), if with_network { ", then blends in a fixmatch network" } else { "" });
        log::info!("auto {first}, and spreads the labels over the neighbours of {images} images{last}");
        let linear = pool.linear(|| {
            let encoded = pool.remember("features", || self.encode(&pool.examples, observer))?;
            spreading::fit(gpu, &pool, encoded, observer)
        })?;
        pool.finish(gpu, linear, network, options, observer)
    }

    /// With the pretrained encoder, or else a dictionary.
    pub fn encode(&self, chosen: &[usize], observer: &mut Observer) -> Result<Encoded> {
        let Self { gpu, data, size, options } = *self;
        if let Some(encoder) = &options.pretrained {
            return pretrained::encode(gpu, encoder, size, (data, chosen), Key(options.seed), observer);
        }
        let started = Instant::now();
        let frozen = self.dictionary(observer)?;
        let scale = chosen.len() as f64 / data.examples.len().min(COMPONENT_IMAGES) as f64;
        log::info!("the rest should take {}", roughly(scale * started.elapsed().as_secs_f64()));
        Ok(Encoded { features: extract(gpu, &frozen, (&data.examples, chosen), "features", observer)?, frozen })
    }

    /// With the named network's random first weights.
    fn encode_untrained(&self, chosen: &[usize], observer: &mut Observer) -> Result<Encoded> {
        let Self { gpu, data, options, .. } = *self;
        let network =
            classifier(Method::Gp, Preprocessing::fit(data)?, &Options { grid: None, ..options.clone() }).network;
        let mut builder = Builder::random(1, Key(options.seed).named("weights"));
        network.build(gpu, &mut builder)?;
        let base = Frozen { network, arrays: builder.build(gpu)?.download()? };
        let raw = extract(gpu, &base, (&data.examples, chosen), "features", observer)?;
        Ok(Encoded::centred(base, &raw, Use::of(data)))
    }

    fn dictionary(&self, observer: &mut Observer) -> Result<Frozen> {
        let Self { gpu, data, options, .. } = *self;
        if let Some(frozen) = earlier::encoder(options, |encoder| matches!(encoder.base(), EncoderSpec::Dictionary(_)))
        {
            return Ok(frozen);
        }
        options
            .checkpoints
            .remember("dictionary", || dictionary::fit(gpu, data, !options.no_flip, Key(options.seed), observer))
    }

    fn classifier(&self, method: Method) -> Result<Classifier> {
        let from_scratch = classifier(method, Preprocessing::fit(self.data)?, self.options);
        let (Some(pretrained), EncoderSpec::Conv { grid, .. }) =
            (&self.options.pretrained, &from_scratch.network.encoder)
        else {
            return Ok(from_scratch);
        };
        let Frozen { network, arrays } = pretrained.frozen(self.size, *grid, 1);
        let network = NetworkSpec { pooling: from_scratch.network.pooling, ..network };
        Ok(Classifier { network, start: arrays, steps: FINE_TUNING_STEPS, ..from_scratch })
    }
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
