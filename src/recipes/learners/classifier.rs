//! One network that classifies images or texts, trained in one stage: `supervised`, `cpc`, `ccpc`, `mean-teacher`,
//! `fixmatch` and `cpc+fixmatch`.
//!
//! Training it once for each fold would take too long. So it holds out one fold for the first part of its run, predicts
//! that fold, and then goes on with all labels.

use rand::RngExt;

use super::{Fitter, Learner, Problem, Split, TrainableEncoder};
use crate::algorithms::matrix::Matrix;
use crate::data::{BatchSize, Dataset, Sampler};
use crate::gpu::Precision;
use crate::metrics::Temperature;
use crate::model::{Architecture, Frozen, HeadSpec, Member, Outputs, Runner};
use crate::nn::{Arrays, Augmentation, Builder, PROJECTION, Rates};
use crate::objectives::{
    Ccpc, ClassifierSettings, ContextSettings, Cpc, CpcFixMatch, CustomObjective, FixMatch, MeanTeacher, Supervised,
    Targets,
};
use crate::recipes::Method;
use crate::recipes::flags::Flags;
use crate::recipes::method::ClassifierLoss;
use crate::train::{Entry, Kept, Observer, Plan, Schedule, Trainer};
use crate::{Key, Result};

/// The share of the run for which the fold is held out.
const HELD_OUT_UNTIL: f32 = 0.6;
const HELD_OUT_ENTRY: &str = "held out";
/// The learning rate of a linear layer on frozen features of unit length.
const FROZEN_LR: f32 = 2e-2;

/// What suits a kind of data and an encoder. The user's flags override it.
pub struct ClassifierDefaults {
    /// `None` leaves only the linear layer to train, on the frozen encoder of the plan's featurizer.
    pub encoder: Option<TrainableEncoder>,
    pub context: ContextSettings,
    pub steps: usize,
    pub batch: BatchSize,
    pub weight_decay: f32,
    pub augmentation: Augmentation,
}

pub struct Classifier {
    encoder: Option<TrainableEncoder>,
    objective: CustomObjective,
    batch: BatchSize,
    plan: Plan,
    held_out_until: f32,
    pub temperature: Temperature,
}

impl Classifier {
    pub fn new(
        flags: &Flags,
        data: &Dataset,
        (method, loss): (Method, ClassifierLoss),
        custom: Option<&CustomObjective>,
        defaults: ClassifierDefaults,
    ) -> Self {
        let ClassifierDefaults { encoder, context, steps, batch, weight_decay, augmentation } = defaults;
        let (labeled, unlabeled) = (data.labeled().len(), data.unlabeled().len());
        let rho = (unlabeled as f32 / labeled as f32).max(1.0);
        let total = flags.batch.or(batch.labeled + batch.unlabeled);
        let unlabeled = (total.saturating_mul(batch.unlabeled) / (batch.labeled + batch.unlabeled)).min(unlabeled);
        let lr = flags.lr.or(encoder.as_ref().map_or(FROZEN_LR, |encoder| encoder.lr));
        let weight_decay = flags.weight_decay.or(weight_decay);
        let plan = Plan {
            stage: method.to_string(),
            steps: flags.steps.or(steps),
            time: flags.time.get(),
            rates: Rates { network: lr, kernel: 0.0, weight_decay, max_gradient_norm: Some(5.0) },
            schedule: Schedule::OneCycle,
            precision: flags.precision.or(Precision::F32),
            augmentation,
            key: flags.key.named("noise"),
        };
        Self {
            encoder,
            objective: custom.cloned().unwrap_or_else(|| objective(flags, loss, context, rho)),
            batch: BatchSize { labeled: total - unlabeled, unlabeled },
            plan,
            // A profile is of the steps alone, so nothing may come between them.
            held_out_until: if flags.is_profiled { 0.0 } else { HELD_OUT_UNTIL },
            // A network that has fitted a few labels is overconfident by about this much.
            temperature: Temperature::near(2.5),
        }
    }

    /// The network, and the weights that it starts at: an earlier model's if they fit, or else the encoder's own.
    fn starting_point(&self, problem: &Problem, observer: &mut Observer) -> Result<(Architecture, Arrays)> {
        let Frozen { mut network, arrays } = match self.encoder.clone() {
            Some(TrainableEncoder { network, weights, .. }) => Frozen { network, arrays: weights },
            None => rotated(problem.frozen_encoder(observer)?, problem.key),
        };
        match problem.warm_start.encoder(|earlier| *earlier == network.encoder) {
            // The earlier weights only work with the earlier preprocessing.
            Some(earlier) => network.preprocessing = earlier.network.preprocessing,
            None if problem.warm_start.0.is_some() && arrays.is_empty() => {
                log::warn!("the model of --from has no network of this --encoder and --grid, so this one starts afresh")
            }
            None => {}
        }
        let architecture = Architecture { network, head: HeadSpec::Linear, outputs: problem.outputs() };
        let inherited = problem.warm_start.weights(problem.data, &architecture).into_iter().next();
        Ok((architecture, inherited.unwrap_or(arrays)))
    }
}

/// `rho` is the contrastive paper's extra weight for the labels.
fn objective(flags: &Flags, loss: ClassifierLoss, context: ContextSettings, rho: f32) -> CustomObjective {
    let alpha = match loss {
        ClassifierLoss::Supervised => 0.0,
        ClassifierLoss::Cpc | ClassifierLoss::Ccpc => flags.alpha.or(rho),
        ClassifierLoss::MeanTeacher => flags.alpha.or(30.0),
        ClassifierLoss::FixMatch | ClassifierLoss::CpcFixMatch => flags.alpha.or(1.0),
    };
    match loss {
        ClassifierLoss::Supervised => CustomObjective::new(|builder, it| {
            let batch = it.batch.labeled + it.batch.unlabeled;
            Supervised::new(builder, it.pooling.width(it.parts), it.classes, it.labels, batch)
        }),
        ClassifierLoss::Cpc => CustomObjective::new(move |builder, it| Cpc::new(builder, it, context, alpha)),
        ClassifierLoss::Ccpc => CustomObjective::new(move |builder, it| Ccpc::new(builder, it, context, alpha)),
        ClassifierLoss::MeanTeacher => CustomObjective::new(move |builder, it| MeanTeacher::new(builder, it, alpha)),
        ClassifierLoss::FixMatch => CustomObjective::new(move |builder, it| FixMatch::new(builder, it, alpha)),
        ClassifierLoss::CpcFixMatch => {
            CustomObjective::new(move |builder, it| CpcFixMatch::new(builder, it, context, alpha))
        }
    }
}

/// The same features in a random orthonormal basis. Adam takes steps of one size along every coordinate. On principal
/// components that would whiten them fully, and drown the few that matter.
fn rotated(mut encoder: Frozen, key: Key) -> Frozen {
    for (_, array) in encoder.arrays.iter_mut().filter(|(name, _)| name.starts_with(PROJECTION)) {
        let (mut rng, width) = (key.named("rotation").rng(), array.shape[1]);
        let rotation = Matrix::from_fn(width, width, |_, _| rng.random_range(-1.0..1.0)).qr().q();
        array.values =
            (Matrix::from_column_slice(array.values.len() / width, width, &array.values) * rotation).data.into();
    }
    encoder
}

impl Learner for Classifier {
    fn name(&self) -> &str {
        &self.plan.stage
    }

    fn usual_temperature(&self, _: &Problem) -> Temperature {
        self.temperature
    }

    fn takes_one_fold(&self) -> bool {
        true
    }

    fn check(&self, problem: &Problem) -> Result<()> {
        self.encoder.iter().try_for_each(|it| it.network.build(problem.gpu, &mut Builder::random(1, Key(0))).map(drop))
    }

    fn start<'a>(&'a self, problem: &'a Problem, _: &[Split], observer: &mut Observer) -> Result<Box<dyn Fitter + 'a>> {
        let Problem { gpu, data, key, .. } = *problem;
        let (architecture, weights) = self.starting_point(problem, observer)?;
        let mut builder = Builder::random(1, key.named("weights")).starting_from(&weights);
        let network = architecture.network.build(gpu, &mut builder)?;
        let (parts, pooling, classes) = (network.encoder.shape(), network.pooling, problem.outputs());
        let labels = Targets::single(problem.classes.clone(), 1);
        let objective =
            self.objective.0(&mut builder, ClassifierSettings { parts, pooling, classes, labels, batch: self.batch })?;
        let sampler = Sampler::new(data.labeled(), data.unlabeled(), key.named("batches"));
        let trainer =
            problem.trainer((network, objective, builder.build(gpu)?), &data.examples, sampler, &self.plan)?;
        Ok(Box::new(Training { problem, architecture, trainer, held_out_until: self.held_out_until }))
    }
}

struct Training<'a> {
    problem: &'a Problem<'a>,
    architecture: Architecture,
    trainer: Trainer<'a>,
    held_out_until: f32,
}

impl Training<'_> {
    fn runner(&self) -> Result<Runner> {
        Runner::new(self.problem.gpu, &self.architecture, 1, &self.trainer.download()?)
    }
}

impl Fitter for Training<'_> {
    fn predict_held_out(&mut self, split: &Split, outputs: &mut Outputs, observer: &mut Observer) -> Result<()> {
        let Problem { data, labeled, checkpoints, .. } = self.problem;
        if let Some(stored) = checkpoints.get(HELD_OUT_ENTRY)? {
            *outputs = stored;
            return Ok(());
        }
        self.trainer.sampler().deal_only(split.training.clone());
        while self.trainer.share() < self.held_out_until && self.trainer.advance(observer)? {}
        self.trainer.sampler().deal_only((0..labeled.len()).collect());
        self.runner()?.predict_into(outputs, &data.examples, labeled, &split.held_out)?;
        checkpoints.put(HELD_OUT_ENTRY, || Ok(outputs.to_entry()))
    }

    fn finish(&mut self, observer: &mut Observer) -> Result<Vec<Member>> {
        self.trainer.run(observer)?;
        Ok(vec![Member { weight: 1.0, arrays: self.runner()?.arrays()?, architecture: self.architecture.clone() }])
    }
}

impl Kept for Outputs {
    fn to_entry(&self) -> Entry {
        Entry::new(self, Arrays::new())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        entry.facts()
    }
}
