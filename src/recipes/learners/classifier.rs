//! `supervised`, `cpc`, `ccpc`, `mean-teacher`, `fixmatch` and `cpc+fixmatch`: one network, trained in one stage.

use crate::data::{BatchSize, Dataset, Sampler};
use crate::gpu::Gpu;
use crate::metrics::Temperature;
use crate::model::{Architecture, Calibration, HeadSpec, Member, Outputs, Runner};
use crate::nn::{Arrays, Augment, Builder, Network, NetworkSpec, Rates};
use crate::objectives::{
    Ccpc, ClassifierSettings, ContextSettings, Cpc, CpcFixMatch, FixMatch, MeanTeacher, Objective, Supervised, Targets,
};
use crate::recipes::held_out_classes::{HeldOutClasses, warn_of_rare_classes};
use crate::recipes::options::warn_unused;
use crate::recipes::pool::Scored;
use crate::recipes::validate::Folds;
use crate::recipes::{Method, Options, Trained, class_count, classes_of, earlier};
use crate::train::{Kept, Observer, Plan, Schedule, Trainer};
use crate::{Key, Result};

/// With `--folds`, one fold is held out for this share of the run.
const HELD_OUT_UNTIL: f32 = 0.6;
/// A network that has fitted a few labels is overconfident by about this much.
pub(crate) const USUAL_TEMPERATURE: Temperature = Temperature::near(2.5);
const MEAN_TEACHER_WEIGHT: f32 = 30.0;
const HELD_OUT: &str = "held out";

/// A network and what suits it; the user's options override the rest.
pub(crate) struct Classifier {
    pub method: Method,
    pub network: NetworkSpec,
    /// Parameters that do not start at random.
    pub start: Arrays,
    pub context: ContextSettings,
    pub steps: usize,
    pub batch: BatchSize,
    pub lr: f32,
    pub weight_decay: f32,
    pub augment: Augment,
}

impl Classifier {
    pub fn train(&self, gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
        warn_unused("supervised", &[("--alpha", options.alpha.is_some() && self.method == Method::Supervised)]);
        let trained = |member, calibration| Trained::new(data, self.method, vec![member], calibration);
        let Some(count) = options.folds.filter(|&count| count > 1) else {
            let method = self.method;
            log::info!(
                "{method} trains on every label, so its confidences are not calibrated; --folds 5 holds some out"
            );
            let member = self.fit(gpu, data, options, None, observer)?.member;
            return Ok(trained(member, Calibration::Classification { temperature: 1.0 }));
        };
        let (folds, classes) = (&earlier::folds(data, options, count).first_only(), &classes_of(data));
        warn_of_rare_classes(data, classes, folds);
        let Scored { member, held_out } = self.fit(gpu, data, options, Some(folds), observer)?;
        let scored = HeldOutClasses { folds, classes, scores: &held_out };
        Ok(trained(member, scored.calibration(USUAL_TEMPERATURE)).scored(data, folds, &held_out, scored.score()))
    }

    /// Scores the labels of a single `fold` before it learns them too.
    pub fn fit(
        &self,
        gpu: &Gpu,
        data: &Dataset,
        options: &Options,
        fold: Option<&Folds>,
        observer: &mut Observer,
    ) -> Result<Scored> {
        let (key, labeled) = (Key(options.seed), data.labeled());
        let (architecture, start) = self.start(data, options);
        let mut builder = Builder::random(1, key.named("weights")).starting_from(&start);
        let network = architecture.network.build(gpu, &mut builder)?;
        let objective = self.objective(&mut builder, &network, data, options)?;
        if self.method != Method::Supervised && labeled.len() == data.examples.len() {
            log::warn!(
                "every example has a label, so {} has no others to learn from; add some with --unlabeled",
                self.method
            );
        }
        let sampler = Sampler::new(labeled.clone(), data.unlabeled(), key.named("batches"));
        let mut trainer =
            Trainer::new(network, objective, builder.build(gpu)?, &data.examples, sampler, self.plan(options))?
                .with_ranks(&options.ranks)?
                .with_checkpoints(&options.checkpoints)?;
        let runner = |trainer: &Trainer| Runner::new(gpu, &architecture, 1, &trainer.download()?);

        let scored_before: Option<Outputs> = options.checkpoints.get(HELD_OUT)?;
        // A profile is of the steps alone.
        let fold = fold.filter(|_| scored_before.is_none() && options.profiled_steps.is_none());
        let mut held_out = scored_before.unwrap_or_else(|| Outputs::zeros(labeled.len(), architecture.outputs));
        if let Some(fold) = fold {
            trainer.sampler().deal_only(fold.training(0));
            while trainer.share() < HELD_OUT_UNTIL && trainer.advance(observer)? {}
            runner(&trainer)?.predict_into(&mut held_out, &data.examples, &labeled, &fold.held_out(0))?;
            options.checkpoints.put(HELD_OUT, || Ok(held_out.to_entry()))?;
            trainer.sampler().deal_only((0..labeled.len()).collect());
        }
        trainer.run(observer)?;
        Ok(Scored { member: Member { weight: 1.0, arrays: runner(&trainer)?.arrays()?, architecture }, held_out })
    }

    /// An earlier model's network brings its own preprocessing, which its weights depend on.
    fn start(&self, data: &Dataset, options: &Options) -> (Architecture, Arrays) {
        let mut network = self.network.clone();
        match earlier::encoder(options, |encoder| *encoder == network.encoder) {
            Some(earlier) => network.preprocessing = earlier.network.preprocessing,
            None if options.from.is_some() && self.start.is_empty() => {
                log::warn!("the model of --from has no network of this --encoder and --grid, so this one starts afresh")
            }
            None => {}
        }
        let architecture = Architecture { network, head: HeadSpec::Linear, outputs: class_count(data) };
        let start = earlier::weights(data, options, &architecture).into_iter().next();
        (architecture, start.unwrap_or_else(|| self.start.clone()))
    }

    fn objective(
        &self,
        builder: &mut Builder,
        network: &Network,
        data: &Dataset,
        options: &Options,
    ) -> Result<Box<dyn Objective>> {
        let (labels, classes) = (Targets::single(classes_of(data), 1), class_count(data));
        let unlabeled = data.examples.len() - labels.values.len();
        let rho = options.alpha.unwrap_or((unlabeled as f32 / labels.values.len() as f32).max(1.0));
        let usual = self.batch.labeled + self.batch.unlabeled;
        let total = options.batch.unwrap_or(usual);
        if self.method == Method::Supervised && options.objective.is_none() {
            return Ok(Box::new(Supervised::new(builder, network.width(), classes, labels, total)?));
        }
        let unlabeled = (total.saturating_mul(self.batch.unlabeled) / usual).min(unlabeled);
        let batch = BatchSize { labeled: total - unlabeled, unlabeled };
        let settings =
            ClassifierSettings { parts: network.encoder.shape(), pooling: network.pooling, classes, labels, batch };
        if let Some(custom) = &options.objective {
            return custom.0(builder, settings);
        }
        let weight = |usual| options.alpha.unwrap_or(usual);
        Ok(match self.method {
            Method::Cpc => Box::new(Cpc::new(builder, settings, self.context, rho)?),
            Method::Ccpc => Box::new(Ccpc::new(builder, settings, self.context, rho)?),
            Method::MeanTeacher => Box::new(MeanTeacher::new(builder, settings, weight(MEAN_TEACHER_WEIGHT))?),
            Method::CpcFixmatch => Box::new(CpcFixMatch::new(builder, settings, self.context, weight(1.0))?),
            _ => Box::new(FixMatch::new(builder, settings, weight(1.0))?),
        })
    }

    fn plan(&self, options: &Options) -> Plan {
        Plan {
            stage: self.method.to_string(),
            steps: options.steps_or(self.steps),
            time: options.time,
            rates: Rates {
                network: options.lr.unwrap_or(self.lr),
                kernel: 0.0,
                weight_decay: options.weight_decay.unwrap_or(self.weight_decay),
                max_gradient_norm: Some(5.0),
            },
            schedule: Schedule::OneCycle,
            precision: options.precision,
            augmentation: options.views(self.augment),
            key: Key(options.seed).named("noise"),
        }
    }
}
