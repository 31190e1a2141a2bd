//! Training a small model for each fold at once on the device, as the members of one batch.

use std::borrow::Cow;
use std::rc::Rc;

use nalgebra::DMatrix;
use rand::seq::IndexedRandom;

use super::learner::LearnerInput;
use crate::data::{BatchSize, Examples, Sampler};
use crate::gpu::Precision;
use crate::model::{Architecture, HeadSpec, Member, Outputs, Runner};
use crate::nn::{
    Arrays, Augmentation, Builder, EncoderSpec, GpHead, GpKernel, LengthPrior, Network, NetworkSpec, Preprocessing,
    Rates, member_of, stack,
};
use crate::notices::warning;
use crate::objectives::{GaussianProcess, Head, Jitter, Objective, SeparateGps, SquaredError, Supervised, Targets};
use crate::recipes::Method;
use crate::recipes::flags::Flags;
use crate::recipes::problem::{Problem, StandardTargets};
use crate::recipes::progress::as_stage;
use crate::recipes::validate::{Folds, Split};
use crate::train::{Observer, Plan, Schedule, Trainer};
use crate::{Error, Key, Result};

/// The unlabeled examples in a step of `ssdkl`: rows, or images and texts.
const UNLABELED_ROWS: usize = 128;
const UNLABELED_ENCODED: usize = 32;
/// Past this, a model's exact GPs take gigabytes even where the device can bind them.
const MOST_EXACT: usize = 12_000;
/// `auto` holds several GPs, and should be quick.
const MOST_EXACT_IN_AUTO: usize = 4096;
const INDUCING_POINTS: usize = 1024;

/// One run of the training loop.
#[derive(Clone)]
pub struct Stage {
    pub plan: Plan,
    pub head: HeadSpec,
    /// The labeled examples in a step.
    pub batch: usize,
    pub prior: Option<LengthPrior>,
    /// The loss of a linear head of classes.
    pub class_loss: Head,
    /// The weights of the unlabeled examples' variance to choose from.
    pub alphas: Vec<f32>,
    /// The unlabeled rows in a step, where an alpha is above 0.
    pub unlabeled_rows: usize,
    /// The GPs of `auto` keep to the device's budget. An explicit `method` may use the largest buffer.
    pub is_in_auto: bool,
    /// Whether each GP draws a batch from its own labels. It must then read rows or features, with no layers.
    pub has_separate_batches: bool,
}

impl Stage {
    pub fn new(flags: &Flags, name: &str, head: HeadSpec, default_steps: usize, batch: usize, rates: Rates) -> Self {
        let plan = Plan {
            stage: name.into(),
            steps: flags.steps().unwrap_or(default_steps),
            time: None,
            rates,
            schedule: Schedule::Constant,
            precision: Precision::F32,
            augmentation: flags.no_augmentation(),
            key: flags.key.named(name),
        };
        Self {
            plan,
            head,
            batch,
            prior: None,
            class_loss: Head::Softmax,
            alphas: vec![0.0],
            unlabeled_rows: UNLABELED_ROWS,
            is_in_auto: flags.options.method == Method::Auto,
            has_separate_batches: false,
        }
    }
}

/// The most labels of an exact GP whose covariance, padded to a multiple of four, fits a buffer of this length.
pub fn most_exact_labels(buffer_len: usize) -> usize {
    (buffer_len.isqrt() / 4 * 4).min(MOST_EXACT)
}

/// A member in training: the split that it learns from, or `None` for all labels, and its weight on the variance of
/// the unlabeled examples.
pub(super) type Trainee<'a> = (Option<&'a Split>, f32);

/// The examples as these members read them.
pub(super) struct SideBySide<'a> {
    pub problem: &'a Problem<'a>,
    input: &'a LearnerInput,
    /// The data's examples, or their features as rows.
    examples: Cow<'a, Examples>,
    /// Indices into `examples`.
    labeled: Vec<usize>,
    unlabeled: Vec<usize>,
    network: NetworkSpec,
    pub targets: StandardTargets,
}

impl<'a> SideBySide<'a> {
    /// Members have dense layers of these `widths` on rows, or only the last of them on a trainable encoder.
    pub fn new(
        problem: &'a Problem,
        input: &'a LearnerInput,
        widths: &[usize],
        observer: &mut Observer,
    ) -> Result<Self> {
        let data = problem.data;
        let mut examples = Cow::Borrowed(&problem.data.examples);
        let mut labeled = problem.labeled.clone();
        let mut unlabeled = data.unlabeled();
        let network = match input {
            LearnerInput::Rows(scaling) => NetworkSpec::mlp(scaling.clone(), widths),
            LearnerInput::Features => {
                let features = problem.features("", observer)?;
                let width = features.values.nrows();
                examples = Cow::Owned(Examples::of_features(features.values.as_slice(), width));
                (labeled, unlabeled) = (features.columns_of(&labeled), features.unlabeled_columns(data));
                NetworkSpec::mlp(Preprocessing::Features { width }, widths)
            }
            LearnerInput::Encoder(encoder) => {
                let mut network = encoder.start.network.clone();
                // Weights that are taken over from an earlier model only work with that model's preprocessing.
                if let Some(earlier) = problem.options.warm_start().encoder(|it| *it.base() == network.encoder) {
                    network.preprocessing = earlier.network.preprocessing;
                }
                if let &[.., width] = widths {
                    network.encoder = EncoderSpec::Narrowed { base: network.encoder.into(), width };
                }
                network
            }
        };
        Ok(Self { problem, input, examples, labeled, unlabeled, network, targets: problem.standard_targets() })
    }

    fn architecture(&self, head: HeadSpec) -> Architecture {
        Architecture { network: self.network.clone(), head, outputs: self.problem.outputs() }
    }

    /// Each trainee starts at its fold's `weights` from the stage before. In a first stage there are none. A trainee of
    /// all labels starts at the first.
    pub fn trainer(&self, stage: &Stage, trainees: &[Trainee], weights: &[Arrays]) -> Result<Trainer<'_>> {
        let options = self.problem.options;
        self.fresh_trainer(stage, trainees, weights)?.with_ranks(&options.ranks)?.with_checkpoints(&options.checkpoints)
    }

    /// Each trainee's weights after a whole stage.
    pub fn train(
        &self,
        stage: &Stage,
        trainees: &[Trainee],
        weights: &[Arrays],
        observer: &mut Observer,
    ) -> Result<Vec<Arrays>> {
        let mut trainer = self.trainer(stage, trainees, weights)?;
        let all = trainer.run(observer).and_then(|()| trainer.download())?;
        Ok((0..trainees.len()).map(|trainee| member_of(&all, trainee)).collect())
    }

    /// The weights that each trainee would start a first stage at.
    pub fn first_weights(&self, stage: &Stage, trainees: &[Trainee]) -> Result<Vec<Arrays>> {
        let all = self.fresh_trainer(stage, trainees, &[])?.download()?;
        Ok((0..trainees.len()).map(|trainee| member_of(&all, trainee)).collect())
    }

    fn fresh_trainer(&self, stage: &Stage, trainees: &[Trainee], weights: &[Arrays]) -> Result<Trainer<'_>> {
        let Problem { gpu, data, options, .. } = *self.problem;
        let inherited = options.warm_start().weights(data, &self.architecture(stage.head));
        let start = if !weights.is_empty() {
            stack(trainees.iter().filter_map(|&(split, _)| weights.get(split.map_or(0, |split| split.fold))))
        } else if let (LearnerInput::Encoder(encoder), []) = (self.input, &inherited[..]) {
            stack(trainees.iter().map(|_| &encoder.start.arrays))
        } else {
            stack(inherited.iter().cycle().take(trainees.len()))
        };
        let mut builder = Builder::random(trainees.len(), stage.plan.key.named("weights")).starting_from(&start);
        let network = self.network.build(gpu, &mut builder)?;
        let width = network.width();
        let targets = self.targets_of(trainees);
        let objective: Box<dyn Objective> = match stage.head {
            HeadSpec::Linear if data.labels.list().are_ordered() => {
                Box::new(SquaredError::new(&mut builder, width, targets, stage.batch)?)
            }
            HeadSpec::Linear => {
                let classes = self.masked(&self.problem.classes, trainees);
                let outputs = self.problem.outputs();
                Box::new(Supervised::new(&mut builder, width, outputs, classes, stage.batch, stage.class_loss)?)
            }
            HeadSpec::Trees(_) => return Err(Error::input("trees are not trained by gradients")),
            HeadSpec::Gp(kernel) => {
                let alphas = Vec::from_iter(trainees.iter().map(|&(_, alpha)| alpha));
                let head = GpHead::new(&mut builder, kernel, width)?;
                let batch = self.gp_batch(stage, kernel, &alphas);
                let jitter = Jitter::default();
                let gp = GaussianProcess { head, prior: stage.prior, targets, alphas, batch, jitter };
                match stage.has_separate_batches {
                    true => Box::new(SeparateGps { gp, features: self.inputs_of_labels(&network)? }),
                    false => Box::new(gp),
                }
            }
        };
        let sampler = Sampler::new(self.labeled.clone(), self.unlabeled.clone(), stage.plan.key.named("batches"));
        Trainer::new(network, objective, builder.build(gpu)?, &self.examples, sampler, stage.plan.clone())
    }

    /// `[labels, width]`.
    fn inputs_of_labels(&self, network: &Network) -> Result<Vec<f32>> {
        let mut all = Vec::new();
        for chunk in self.labeled.chunks(network.chunk_len(0, 1)) {
            let inputs = network.preprocessing.inputs(&network.gpu, &self.examples, chunk, 0, Augmentation::NONE)?;
            all.extend(inputs.values()?.to_vec()?);
        }
        Ok(all)
    }

    /// The stage's batch, as far as the linear systems of all trainees, one for each alpha, fit one buffer.
    fn gp_batch(&self, stage: &Stage, kernel: GpKernel, alphas: &[f32]) -> BatchSize {
        let (width, unlabeled) = match self.input {
            LearnerInput::Rows(_) | LearnerInput::Features => {
                (self.network.preprocessing.shape()[0], stage.unlabeled_rows)
            }
            LearnerInput::Encoder(_) => (0, UNLABELED_ENCODED),
        };
        let unlabeled = if alphas.iter().any(|&alpha| alpha > 0.0) { unlabeled } else { 0 };
        let right_sides = unlabeled + self.problem.outputs();
        let wanted = stage.batch.min(self.labeled.len());
        // The 4 and the 8 leave room for padding.
        let len = |rows: usize| alphas.len() * (rows + 4) * (width * kernel.basis_len()).max(rows + right_sides + 8);
        let fits = |&rows: &usize| len(rows) <= self.problem.gpu.budget().buffer_len;
        let labeled = (2..=wanted).rev().find(fits).unwrap_or(wanted);
        if labeled < wanted {
            warning!(
                "smaller_batch",
                format!("a step takes {labeled} labeled rows, not {wanted}: all folds together must fit this device")
            );
        }
        BatchSize { labeled, unlabeled }
    }

    /// The `values` of all labels, with a mask for each trainee that shows only its training labels.
    fn masked<T>(&self, values: &Rc<[T]>, trainees: &[Trainee]) -> Targets<T> {
        let used = |&(split, _): &Trainee| {
            let mut used = vec![split.is_none(); self.labeled.len()];
            split.iter().flat_map(|split| &split.training).for_each(|&label| used[label] = true);
            used
        };
        let outputs = values.len() / self.labeled.len();
        Targets { values: values.clone(), used: trainees.iter().map(used).collect(), outputs }
    }

    fn targets_of(&self, trainees: &[Trainee]) -> Targets<f32> {
        let shared = self.masked(&self.targets.values, trainees);
        if !self.targets.differ_by_fold() {
            return shared;
        }
        let own = trainees.iter().flat_map(|(split, _)| self.targets.in_fold(split.map(|split| split.fold)).iter());
        Targets { values: own.copied().collect(), ..shared }
    }

    /// Puts trainees with these `weights` on the device. A GP is conditioned on the `labels` that it does not hold out.
    fn runner(&self, head: HeadSpec, trainees: &[Trainee], weights: &Arrays, labels: &[usize]) -> Result<Runner> {
        let mut runner = Runner::new(self.problem.gpu, &self.architecture(head), trainees.len(), weights)?;
        runner.condition(&self.examples, &self.labeled, &self.targets_of(trainees), labels)?;
        Ok(runner)
    }

    /// Each trainee's outputs for some `labels`. A GP is conditioned on the `labels` that it does not hold out.
    pub fn outputs(&self, head: HeadSpec, all: &[Trainee], weights: &Arrays, labels: &[usize]) -> Result<Vec<Outputs>> {
        self.runner(head, all, weights, labels)?.outputs_of_labels(&self.examples, &self.labeled, labels)
    }

    /// A single GP's prior covariance within each of the `blocks` of labels.
    pub fn priors(
        &self,
        head: HeadSpec,
        weights: &Arrays,
        blocks: &[impl AsRef<[usize]>],
    ) -> Result<Vec<DMatrix<f64>>> {
        let runner = Runner::new(self.problem.gpu, &self.architecture(head), 1, weights)?;
        let prior = |labels: &[usize]| {
            let chosen = Vec::from_iter(labels.iter().map(|&label| self.labeled[label]));
            Ok(DMatrix::from_vec(labels.len(), labels.len(), runner.prior(&self.examples, &chosen)?).cast())
        };
        blocks.iter().map(|block| prior(block.as_ref())).collect()
    }

    /// How many inducing points a GP on all labels needs, if it cannot be exact.
    fn inducing_points(&self, stage: &Stage) -> Option<usize> {
        let budget = self.problem.gpu.budget();
        let buffer_len = if stage.is_in_auto { budget.buffer_len } else { budget.max_buffer_len };
        let most = most_exact_labels(buffer_len).min(if stage.is_in_auto { MOST_EXACT_IN_AUTO } else { usize::MAX });
        (self.labeled.len() > most).then_some(INDUCING_POINTS.min(most / 2))
    }

    /// Predicts each fold with its weights in `per_fold`. Each set of `saved` weights becomes a member, whose GP is
    /// conditioned on all labels. The models are put on the device one at a time, so that a GP may fill the largest
    /// buffer.
    pub fn finish(
        &self,
        stage: &Stage,
        folds: &Folds,
        [per_fold, saved]: [&[Arrays]; 2],
        observer: &mut Observer,
    ) -> Result<(Vec<Member>, Outputs)> {
        let head = stage.head;
        let mut done = 0;
        let mut runner = |weights: &Arrays, split: Option<&Split>, labels: &[usize]| {
            done += 1;
            let keep_going = &mut || as_stage(observer, "scoring")(done, per_fold.len() + saved.len());
            keep_going()?;
            let Some(count) = self.inducing_points(stage) else {
                return self.runner(head, &[(split, 0.0)], weights, labels);
            };
            let rng = &mut Key(self.problem.options.seed).named("inducing points").rng();
            let points = Vec::from_iter(labels.sample(rng, count).map(|&label| self.labeled[label]));
            let targets = self.targets_of(&[(split, 0.0)]);
            let mut runner = Runner::new(self.problem.gpu, &self.architecture(head), 1, weights)?;
            runner.condition_through(&self.examples, &points, (&self.labeled, &targets), labels, keep_going)?;
            Ok(runner)
        };
        let held_out = folds.cross_validate(self.problem.outputs(), |split, outputs| {
            let runner = runner(&per_fold[split.fold], Some(split), &split.training)?;
            runner.predict_into(outputs, &self.examples, &self.labeled, &split.held_out)
        })?;
        let all = Vec::from_iter(0..self.labeled.len());
        let weight = 1.0 / saved.len() as f64;
        let member =
            |it| Ok(Member { weight, ..Member::new(self.architecture(head), runner(it, None, &all)?.arrays()?) });
        Ok((saved.iter().map(member).collect::<Result<_>>()?, held_out))
    }
}
