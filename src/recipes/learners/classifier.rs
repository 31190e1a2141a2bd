//! One network that classifies images or texts, trained in one stage: `supervised`, `cpc`, `ccpc`, `mean-teacher`,
//! `fixmatch`, `cpc+fixmatch` and `bsvm`.
//!
//! Training it once for each fold would take too long. So it holds out one fold for a first cycle of the learning rate,
//! predicts that fold, and then goes on with all labels for a short second cycle. The fold must be predicted at the end
//! of a cycle. At a high rate a network favours some classes at random, which would spoil the calibration, and would look
//! as if the unlabeled examples had other class shares than the labels.

use rand::RngExt;

use super::length::{Length, Workload};
use super::{Learner, TrainableEncoder};
use crate::algorithms::matrix::Matrix;
use crate::data::{BatchSize, Sampler};
use crate::metrics::Temperature;
use crate::model::{Architecture, Frozen, HeadSpec, Member, Outputs, Runner};
use crate::nn::{Arrays, Augmentation, Builder, Clipping, DECODER, Network, PROJECTION, Preprocessing, Rates};
use crate::notices::warning;
use crate::objectives::{self, ClassifierSettings, ContextSettings, Direction, Head, Objective, Targets};
use crate::recipes::flags::{Flags, flag};
use crate::recipes::method::ClassifierLoss;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::settings::{ENCODER, FROM, GRID};
use crate::train::{CheckpointEntry, Checkpointable, Observer, Plan, Schedule, Trainer};
use crate::{Error, Key, Result};

/// The learning rate of a linear layer on frozen features of unit length.
const FROZEN_LR: f32 = 2e-2;
/// The factor by which a network's logits are usually too large. Smoothed labels keep them a little too small.
const USUAL_OVERCONFIDENCE: f64 = 2.5;
const SMOOTHED_OVERCONFIDENCE: f64 = 0.85;

/// What suits a kind of data and an encoder. The user's options override it.
pub struct ClassifierDefaults {
    /// `None` leaves only the linear layer to train, on the frozen encoder of the plan's featurizer.
    pub encoder: Option<TrainableEncoder>,
    pub context: ContextSettings,
    /// Whether `cpc` and `ccpc` read a grid of patches in four directions, and not only downward. On Fashion-MNIST that
    /// gains one to three points.
    pub in_all_directions: bool,
    /// What the mean contrastive loss weighs beside the labels' mean loss. `None` gives the paper's weight, which makes
    /// the labels count for less as their share grows.
    pub contrastive_weight: Option<f32>,
    pub length: Length,
    pub head: Head,
    pub batch: BatchSize,
    pub weight_decay: f32,
    pub augmentation: Augmentation,
}

impl ClassifierDefaults {
    /// The stage that these defaults and the user's options describe. Unless the user has set the steps, it gets
    /// `length.fewest_steps`.
    pub fn plan(&self, flags: &Flags, stage: String) -> Plan {
        let network = flag!(flags.lr).unwrap_or(self.encoder.as_ref().map_or(FROZEN_LR, |encoder| encoder.lr));
        let weight_decay = flag!(flags.weight_decay).unwrap_or(self.weight_decay);
        Plan {
            stage,
            steps: flags.steps().unwrap_or(self.length.fewest_steps),
            time: flag!(flags.time),
            rates: Rates { network, kernel: 0.0, weight_decay, clipping: Clipping::Norm(5.0) },
            schedule: Schedule::OneCycle,
            precision: flags.training_precision(),
            augmentation: self.augmentation,
            key: flags.key.named("noise"),
        }
    }
}

pub struct Classifier {
    loss: ClassifierLoss,
    head: Head,
    /// Whether `ccpc` holds its predictions to the classes' shares, in place of the paper's term.
    holds_class_shares: bool,
    /// The weight of the loss's second term, if the user has chosen one.
    alpha: Option<f32>,
    /// The examples in a step. The `defaults` say how many of them are unlabeled.
    batch: usize,
    /// How many of those are labeled, if the user has chosen.
    labeled_batch: Option<usize>,
    /// Whether the user has set the steps. If not, they are computed once the network is built and its cost is known.
    has_chosen_steps: bool,
    plan: Plan,
    defaults: ClassifierDefaults,
    /// By how much its logits are expected to be too large, before held-out labels have a say.
    pub overconfidence: f64,
}

impl Classifier {
    pub fn new(flags: &Flags, name: String, loss: ClassifierLoss, defaults: ClassifierDefaults) -> Self {
        let plan = defaults.plan(flags, name);
        let alpha = if loss == ClassifierLoss::Supervised { None } else { flag!(flags.alpha) };
        let batch = flag!(flags.batch).unwrap_or(defaults.batch.labeled + defaults.batch.unlabeled);
        let usual_head = if loss == ClassifierLoss::Bsvm { Head::Margin } else { defaults.head };
        // A user's own objective chooses its own head.
        let has_own_objective = flags.options.objective.is_some();
        let head = if has_own_objective { Head::Softmax } else { flag!(flags.head).unwrap_or(usual_head) };
        let holds_class_shares = loss == ClassifierLoss::Ccpc && !flag!(flags.as_published);
        let labeled_batch = if loss == ClassifierLoss::Supervised { None } else { flag!(flags.labeled_batch) };
        let overconfidence = if head == Head::Smoothed { SMOOTHED_OVERCONFIDENCE } else { USUAL_OVERCONFIDENCE };
        Self {
            loss,
            head,
            holds_class_shares,
            alpha,
            batch,
            labeled_batch,
            has_chosen_steps: flags.steps().is_some(),
            plan,
            defaults,
            overconfidence,
        }
    }

    fn batch_size(&self, problem: &Problem) -> BatchSize {
        let usual = self.defaults.batch;
        let unlabeled = match self.labeled_batch {
            Some(labeled) => self.batch.saturating_sub(labeled),
            None => self.batch.saturating_mul(usual.unlabeled) / (usual.labeled + usual.unlabeled),
        };
        let unlabeled = unlabeled.min(problem.data.examples.len() - problem.labeled.len());
        BatchSize { labeled: self.batch - unlabeled, unlabeled }
    }

    /// The extra weight of each label's loss in `cpc` and `ccpc`, which the paper calls rho.
    fn label_weight(&self, problem: &Problem, network: &Network) -> f32 {
        let labels = problem.labeled.len();
        let Some(contrastive_weight) = self.defaults.contrastive_weight else {
            return ((problem.data.examples.len() - labels) as f32 / labels as f32).max(1.0);
        };
        // Both losses are sums, over the predictions and over the labeled examples of a step.
        let BatchSize { labeled, unlabeled } = self.batch_size(problem);
        let labeled = labeled.min(labels);
        let directions =
            if self.defaults.in_all_directions { Direction::all(network.encoder.shape()).len() } else { 1 };
        let predictions =
            (labeled + unlabeled) * directions * self.defaults.context.predictions(network.encoder.shape());
        (predictions as f32 / (contrastive_weight * labeled as f32) - 1.0).max(1.0)
    }

    fn default_steps(&self, problem: &Problem, network: &Network) -> usize {
        let labels = problem.labeled.len();
        let unlabeled = if self.loss == ClassifierLoss::Supervised { 0 } else { problem.data.examples.len() - labels };
        let multiply_adds = network.encoder.footprint().multiply_adds.saturating_mul(self.batch);
        self.defaults.length.steps(Workload { labels, unlabeled, multiply_adds }, problem.gpu.budget())
    }

    /// The network, and the weights that it starts at: an earlier model's if they fit, or else the encoder's own.
    fn starting_point(&self, problem: &Problem, observer: &mut Observer) -> Result<(Architecture, Arrays)> {
        let Frozen { mut network, arrays } = match &self.defaults.encoder {
            Some(encoder) => encoder.start.clone(),
            None => rotated(problem.featurizer()?.encoder(&problem.pool(""), observer)?, Key(problem.options.seed)),
        };
        let warm_start = problem.options.warm_start();
        if let Some(earlier) = warm_start.encoder(|earlier| *earlier == network.encoder) {
            // The earlier weights only work with the earlier preprocessing.
            network.preprocessing = earlier.network.preprocessing;
        } else if problem.options.from.is_some() && arrays.is_empty() {
            warning!(
                "fresh_network",
                format!("the model of {FROM} has no network of this {ENCODER} and {GRID}, so this one starts afresh")
            );
        }
        let architecture = Architecture { network, head: HeadSpec::Linear, outputs: problem.outputs() };
        let inherited = warm_start.weights(problem.data, &architecture).into_iter().next();
        Ok((architecture, inherited.unwrap_or(arrays)))
    }

    fn objective(&self, problem: &Problem, builder: &mut Builder, network: &Network) -> Result<Box<dyn Objective>> {
        use objectives::{Bsvm, Ccpc, Cpc, CpcFixMatch, FixMatch, MeanTeacher, Supervised};
        let ClassifierDefaults { context, in_all_directions, .. } = self.defaults;
        let classes = problem.outputs();
        let settings = ClassifierSettings {
            parts: network.encoder.shape(),
            pooling: network.pooling,
            classes,
            labels: Targets::single(problem.classes.clone(), 1),
            batch: self.batch_size(problem),
            head: self.head,
        };
        if let Some(custom) = &problem.options.objective {
            return custom.0(builder, settings);
        }
        let rho = self.alpha.unwrap_or_else(|| self.label_weight(problem, network));
        let alpha = |default| self.alpha.unwrap_or(default);
        Ok(match self.loss {
            ClassifierLoss::Supervised => {
                Box::new(Supervised::new(builder, network.width(), classes, settings.labels, self.batch, self.head)?)
            }
            ClassifierLoss::Cpc => {
                let cpc = Cpc::new(builder, settings, context, rho)?;
                Box::new(if in_all_directions { cpc.in_all_directions(builder)? } else { cpc })
            }
            ClassifierLoss::Ccpc => {
                let ccpc = Ccpc::new(builder, settings, context, rho)?;
                let ccpc = if self.holds_class_shares { ccpc.with_class_shares() } else { ccpc };
                Box::new(if in_all_directions { ccpc.in_all_directions(builder)? } else { ccpc })
            }
            ClassifierLoss::MeanTeacher => Box::new(MeanTeacher::new(builder, settings, alpha(30.0))?),
            ClassifierLoss::FixMatch => Box::new(FixMatch::new(builder, settings, alpha(1.0))?),
            ClassifierLoss::CpcFixMatch => Box::new(CpcFixMatch::new(builder, settings, context, alpha(1.0))?),
            ClassifierLoss::Bsvm => {
                let Preprocessing::Pixels { size, .. } = network.preprocessing else {
                    return Err(Error::input("bsvm needs images"));
                };
                Box::new(Bsvm::new(builder, settings, size, alpha(10.0))?)
            }
        })
    }
}

/// The same features in a random orthonormal basis. Adam takes steps of one size along every coordinate. On principal
/// components that would whiten them fully, and drown the few that matter.
fn rotated(mut encoder: Frozen, key: Key) -> Frozen {
    for (_, array) in encoder.arrays.iter_mut().filter(|(name, _)| name.starts_with(PROJECTION)) {
        let mut rng = key.named("rotation").rng();
        let width = array.shape[1];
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

    fn check(&self, problem: &Problem) -> Result<()> {
        // Layers and losses refuse what does not suit them while they are built. A user's own loss is built only once.
        let (Some(encoder), None) = (&self.defaults.encoder, &problem.options.objective) else { return Ok(()) };
        let builder = &mut Builder::random(1, Key(0));
        let network = encoder.start.network.build(problem.gpu, builder)?;
        self.objective(problem, builder, &network).map(drop)
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let Problem { gpu, data, options, labeled, .. } = problem;
        let (architecture, weights) = self.starting_point(problem, observer)?;
        let mut builder = Builder::random(1, Key(options.seed).named("weights")).starting_from(&weights);
        let network = architecture.network.build(gpu, &mut builder)?;
        let objective = self.objective(problem, &mut builder, &network)?;
        let sampler = Sampler::new(data.labeled(), data.unlabeled(), Key(options.seed).named("batches"));
        let steps = if self.has_chosen_steps { self.plan.steps } else { self.default_steps(problem, &network) };
        let folds = folds.first_only();
        let (schedule, held_out_until) = match options.checkpoints.kept().held_out_share_of_cycle {
            Some(share) => (Schedule::OneCycle, share),
            // A profile is of the steps alone, so the fold is then predicted before the first of them.
            None if folds.scored().is_empty() || options.profiled_steps.is_some() => (Schedule::OneCycle, 0.0),
            None => (Schedule::TwoCycles, Schedule::FIRST_CYCLE),
        };
        let plan = Plan { steps, schedule, ..self.plan.clone() };
        let trainer = Trainer::new(network, objective, builder.build(gpu)?, &data.examples, sampler, plan);
        let mut trainer = trainer?.with_ranks(&options.ranks)?.with_checkpoints(&options.checkpoints)?;
        let runner = |trainer: &Trainer| Runner::new(gpu, &architecture, 1, &trainer.download()?);

        let held_out = folds.cross_validate(problem.outputs(), |split, outputs| {
            if let Some(before_resuming) = options.checkpoints.get("held out")? {
                *outputs = before_resuming;
                return Ok(());
            }
            trainer.sampler().deal_only(split.training.clone());
            while trainer.share() < held_out_until && trainer.advance(observer)? {}
            trainer.sampler().deal_only((0..labeled.len()).collect());
            runner(&trainer)?.predict_into(outputs, &data.examples, labeled, &split.held_out)?;
            // This is saved only together with the trainer's next state. With an earlier state, a resumed run would
            // learn the fold too soon.
            options.checkpoints.put("held out", || Ok(outputs.to_entry()))
        })?;
        trainer.run(observer)?;
        let mut arrays = runner(&trainer)?.arrays()?;
        // Prediction has no use for a decoder, but the report shows what it makes.
        arrays.extend(trainer.download()?.into_iter().filter(|(name, _)| name.starts_with(DECODER)));
        let usual_temperature = Temperature::near(self.overconfidence);
        Ok(Validated { members: vec![Member::new(architecture, arrays)], folds, held_out, usual_temperature })
    }
}

impl Checkpointable for Outputs {
    fn to_entry(&self) -> CheckpointEntry {
        CheckpointEntry::new(self, Arrays::new())
    }

    fn from_entry(entry: CheckpointEntry) -> Option<Self> {
        entry.facts()
    }
}
