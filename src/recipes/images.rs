//! The recipes for images: one network, one stage.

use super::options::warn_unused;
use super::{Method, Options, Trained, classes_of, unsuited};
use crate::data::{BatchSize, Dataset, Sampler};
use crate::gpu::Gpu;
use crate::model::{Architecture, Calibration, HeadSpec, Member, Runner};
use crate::nn::{Augmentation, Builder, EncoderSpec, NetworkSpec, Pooling, Preprocessing, Rates};
use crate::objectives::{Cpc, CpcSettings, Objective, Supervised, Targets};
use crate::train::{Observer, Plan, Schedule, Trainer};
use crate::{Error, Key, Result};

const FILTERS: [usize; 3] = [16, 32, 64];
const FEATURES: usize = 64;
const GRU_UNITS: usize = 64;

pub(super) fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    let Some(classes) = data.schema.classes.as_ref().map(Vec::len) else {
        return Err(Error::input(
            "images can only be classified; give classes as labels, or use --task classification",
        ));
    };
    let preprocessing = Preprocessing::fit(data)?;
    let shorter_side = preprocessing.shape()[..2].iter().copied().min().unwrap_or(0);
    let grid = options.grid.unwrap_or(if shorter_side < 4 { 1 } else { 3 });
    let method = match options.method {
        Method::Auto if grid == 1 => Method::Supervised,
        Method::Auto | Method::Cpc => Method::Cpc,
        Method::Supervised => Method::Supervised,
        other => return Err(unsuited(other, "images", "auto, cpc or supervised")),
    };
    let unused = [("--folds", options.folds.is_some()), ("--alpha", options.alpha.is_some() && method != Method::Cpc)];
    warn_unused(&format!("{method} for images"), &unused);

    let encoder = EncoderSpec::Conv { grid, filters: FILTERS.to_vec(), width: FEATURES };
    let spec = NetworkSpec { preprocessing, encoder, pooling: options.pool.unwrap_or(Pooling::Grid) };
    let key = Key(options.seed);
    let mut builder = Builder::random(1, key.named("weights"));
    let network = spec.build(gpu, &mut builder)?;
    let (labeled, unlabeled) = (data.labeled(), data.unlabeled());
    let (targets, batch) = (Targets::single(classes_of(data), 1), options.batch.unwrap_or(32));
    let objective: Box<dyn Objective> = if method == Method::Cpc {
        let from_unlabeled = (batch / 2).min(unlabeled.len());
        let settings = CpcSettings {
            parts: network.encoder.shape(),
            pooling: spec.pooling,
            context: if grid < 5 { 1 } else { 2 },
            units: GRU_UNITS,
            classes,
            rho: options.alpha.unwrap_or((unlabeled.len() as f32 / labeled.len() as f32).max(1.0)),
            batch: BatchSize { labeled: batch - from_unlabeled, unlabeled: from_unlabeled },
        };
        Box::new(Cpc::new(&mut builder, settings, targets)?)
    } else {
        Box::new(Supervised::new(&mut builder, network.width(), classes, targets, batch)?)
    };

    if method == Method::Cpc && unlabeled.is_empty() {
        log::warn!("every image has a label, so cpc has no others to learn from; add some with --unlabeled");
    }
    let sampler = Sampler::new(labeled, unlabeled, key.named("batches"));
    let plan = plan(method, options, key);
    let mut trainer = Trainer::new(network, objective, builder.build(gpu)?, &data.examples, sampler, plan)?;
    trainer.run(observer)?;

    let architecture = Architecture { network: spec, head: HeadSpec::Linear, outputs: classes };
    let arrays = Runner::new(gpu, &architecture, 1, &trainer.download()?)?.arrays()?;
    let members = vec![Member { weight: 1.0, architecture, arrays }];
    Ok(Trained::new(data, method, members, Calibration::Classification { temperature: 1.0 }))
}

fn plan(method: Method, options: &Options, key: Key) -> Plan {
    let strength = options.augment.unwrap_or_default();
    Plan {
        stage: method.to_string(),
        steps: options.steps.unwrap_or(1500),
        rates: Rates {
            network: options.lr.unwrap_or(2e-3),
            kernel: 0.0,
            weight_decay: options.weight_decay.unwrap_or(1e-4),
            max_gradient_norm: Some(5.0),
        },
        schedule: Schedule::OneCycle,
        augmentation: Augmentation { strength, flip: !options.no_flip, key: key.named("views") },
        key: key.named("noise"),
    }
}
