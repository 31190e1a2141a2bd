//! The labels split into folds, and training all folds as one batch of members.

use std::rc::Rc;

use crate::data::{BatchSize, Dataset, Examples, Labels, Sampler, mean_and_std};
use crate::gpu::{Gpu, Precision};
use crate::model::{Architecture, Frozen, HeadSpec, Member, Outputs, Runner};
use crate::nn::{
    Arrays, Augment, Builder, EncoderSpec, GpHead, LengthPrior, NetworkSpec, Pooling, Preprocessing, Rates, stack,
};
use crate::objectives::{GaussianProcess, Jitter, Objective, SquaredError, Supervised, Targets};
use crate::recipes::validate::Folds;
use crate::recipes::{Method, Options, class_count, classes_of, earlier};
use crate::train::{Observer, Plan, Progress, Schedule, Trainer};
use crate::{Key, Result};

/// Rows, and images or texts.
const UNLABELED_BATCHES: [usize; 2] = [128, 32];

/// What the members read.
pub(crate) struct Reading<'a> {
    /// The data's examples, or their features.
    pub examples: &'a Examples,
    /// Indices into those. The labeled ones are in the data's order.
    pub labeled: Vec<usize>,
    pub unlabeled: Vec<usize>,
    pub preprocessing: Preprocessing,
    /// For images or texts: the encoder that networks train, any weights that it starts at, and its learning rate.
    pub base: Option<(Frozen, f32)>,
}

/// One run of the training loop.
pub(crate) struct Stage<'a> {
    pub name: &'a str,
    pub architecture: &'a Architecture,
    pub steps: usize,
    /// Labeled rows in a step.
    pub batch: usize,
    pub rates: Rates,
    pub prior: Option<LengthPrior>,
    /// Each fold's parameters from the stage before, if there was one.
    pub start: &'a [Arrays],
}

/// A member in training: the fold that it holds out, if any, and its weight on the unlabeled variance.
pub(crate) type Slot = (Option<usize>, f32);

/// Members that predict together, and what their method predicted for labels that it had held out.
pub(crate) struct Component {
    pub name: &'static str,
    /// Their weights add up to 1.
    pub members: Vec<Member>,
    /// For each labeled example; zeros where no fold held it out.
    pub held_out: Outputs,
}

pub(crate) struct CrossFit<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    pub options: &'a Options,
    pub reading: Reading<'a>,
    pub folds: Folds,
    /// The class of each labeled example; empty for regression.
    pub classes: Rc<[u32]>,
    /// `[labeled, outputs]`: the numbers, or one-hot classes, standardised.
    pub targets: Rc<[f32]>,
    pub outputs: usize,
    /// The mean and the standard deviation that they had.
    pub scale: (f64, f64),
}

impl<'a> CrossFit<'a> {
    pub fn new(gpu: &'a Gpu, data: &'a Dataset, options: &'a Options, reading: Reading<'a>) -> Self {
        let folds = match options.folds.unwrap_or(5) {
            1 => earlier::folds(data, options, 10).first_only(),
            count => earlier::folds(data, options, count),
        };
        let (classes, outputs) = (Rc::<[u32]>::from(classes_of(data)), class_count(data));
        let values: Vec<_> = match &data.labels {
            Labels::Values(values) => values.iter().flatten().copied().collect(),
            Labels::Classes(_) => {
                classes.iter().flat_map(|&c| (0..outputs).map(move |i| f64::from(i == c as usize))).collect()
            }
        };
        let scale @ (mean, std) = mean_and_std(&values);
        let targets = values.iter().map(|value| ((value - mean) / std) as f32).collect();
        Self { gpu, data, options, reading, folds, classes, targets, outputs, scale }
    }

    pub fn labels(&self) -> usize {
        self.reading.labeled.len()
    }

    /// How many values of an example a GP may see.
    pub fn width(&self) -> usize {
        if self.reading.base.is_some() { 0 } else { self.reading.preprocessing.shape()[0] }
    }

    /// Layers of these widths on rows; the last of them alone on images or texts.
    pub fn network(&self, widths: &[usize]) -> NetworkSpec {
        let (encoder, pooling) = match (&self.reading.base, widths) {
            (Some((Frozen { network, .. }, _)), &[.., width]) => {
                (EncoderSpec::Narrowed { base: network.encoder.clone().into(), width }, network.pooling)
            }
            _ => (EncoderSpec::Mlp { widths: widths.into() }, Pooling::Mean),
        };
        NetworkSpec { preprocessing: self.reading.preprocessing.clone(), encoder, pooling }
    }

    /// A stage that trains one member for each slot.
    pub fn trainer(&self, stage: &Stage, slots: &[Slot]) -> Result<Trainer<'a>> {
        let key = Key(self.options.seed).named(stage.name);
        let (Reading { examples, labeled, unlabeled, base, .. }, options) = (&self.reading, self.options);
        let start = match stage.start {
            [] => match earlier::weights(self.data, options, stage.architecture) {
                none if none.is_empty() => stack(base.iter().map(|(base, _)| &base.arrays).cycle().take(slots.len())),
                earlier => stack(earlier.iter().cycle().take(slots.len())),
            },
            per_fold => stack(slots.iter().filter_map(|&(fold, _)| per_fold.get(fold?))),
        };
        let mut builder = Builder::random(slots.len(), key.named("weights")).starting_from(&start);
        let network = stage.architecture.network.build(self.gpu, &mut builder)?;
        let objective = self.objective(stage, slots, &mut builder, network.width())?;
        let sampler = Sampler::new(labeled.clone(), unlabeled.clone(), key.named("batches"));
        let Stage { name, steps, rates, .. } = *stage;
        let plan = Plan {
            stage: name.into(),
            steps,
            time: None,
            rates,
            schedule: Schedule::Constant,
            precision: if base.is_some() && options.method == Method::Nn { options.precision } else { Precision::F32 },
            augmentation: options.views(Augment::None),
            key,
        };
        Trainer::new(network, objective, builder.build(self.gpu)?, examples, sampler, plan)?
            .with_ranks(&options.ranks)?
            .with_checkpoints(&options.checkpoints)
    }

    /// Each of `per_fold` predicts the labels that it held out; each of `saved` becomes a member, and if it has a
    /// GP, that takes in all the labels. They go one at a time, so that a GP may fill the largest buffer.
    pub fn component(
        &self,
        name: &'static str,
        architecture: &Architecture,
        per_fold: &[Arrays],
        saved: &[Arrays],
        observer: &mut Observer,
    ) -> Result<Component> {
        let (examples, targets) = (self.reading.examples, Targets::single(self.targets.clone(), self.outputs));
        let mut progress = Progress { stage: "scoring", step: 0, steps: per_fold.len() + saved.len(), loss: None };
        let mut conditioned = |arrays: &Arrays, places: &[usize]| {
            progress.step += 1;
            observer(progress)?;
            let mut runner = Runner::new(self.gpu, architecture, 1, arrays)?;
            runner.condition(examples, &self.reading.labeled, &targets, places).map(|()| runner)
        };
        let mut held_out = Outputs::zeros(self.labels(), self.outputs);
        for (fold, arrays) in per_fold.iter().enumerate() {
            let runner = conditioned(arrays, &self.folds.training(fold))?;
            runner.predict_into(&mut held_out, examples, &self.reading.labeled, &self.folds.held_out(fold))?;
        }
        let (all, weight) = (Vec::from_iter(0..self.labels()), 1.0 / saved.len() as f64);
        let member = |arrays| {
            Ok(Member { weight, architecture: architecture.clone(), arrays: conditioned(arrays, &all)?.arrays()? })
        };
        Ok(Component { name, members: saved.iter().map(member).collect::<Result<_>>()?, held_out })
    }

    fn objective(
        &self,
        stage: &Stage,
        slots: &[Slot],
        builder: &mut Builder,
        width: usize,
    ) -> Result<Box<dyn Objective>> {
        let targets = || self.by_member(&self.targets, self.outputs, slots);
        Ok(match stage.architecture.head {
            HeadSpec::Linear if self.classes.is_empty() => {
                Box::new(SquaredError::new(builder, width, targets(), stage.batch)?)
            }
            HeadSpec::Linear => Box::new(Supervised::new(
                builder,
                width,
                self.outputs,
                self.by_member(&self.classes, 1, slots),
                stage.batch,
            )?),
            HeadSpec::Gp(kernel) => {
                let alphas: Vec<_> = slots.iter().map(|&(_, alpha)| alpha).collect();
                let unlabeled = if alphas.iter().any(|&alpha| alpha > 0.0) {
                    UNLABELED_BATCHES[usize::from(self.reading.base.is_some())]
                } else {
                    0
                };
                Box::new(GaussianProcess {
                    head: GpHead::new(builder, kernel, width)?,
                    prior: stage.prior,
                    targets: targets(),
                    alphas,
                    batch: BatchSize {
                        labeled: self.gp_batch(stage.batch, slots.len(), unlabeled + self.outputs),
                        unlabeled,
                    },
                    jitter: Jitter::default(),
                })
            }
        })
    }

    /// As much of `batch` as lets every member's system, with `sides` further columns, fit one buffer.
    fn gp_batch(&self, batch: usize, members: usize, sides: usize) -> usize {
        let (wanted, width) = (batch.min(self.labels()), self.width());
        let fits = |&rows: &usize| members * (rows + 4) * width.max(rows + sides + 8) <= self.gpu.budget().buffer_len;
        let rows = (2..=wanted).rev().find(fits).unwrap_or(wanted);
        if rows < wanted {
            log::warn!("a step takes {rows} labeled rows, not {wanted}: all folds together must fit this device");
        }
        rows
    }

    pub fn by_member<T>(&self, values: &Rc<[T]>, outputs: usize, slots: &[Slot]) -> Targets<T> {
        let used = |&(held, _): &Slot| self.folds.held_by.iter().map(|&fold| fold.is_none() || fold != held).collect();
        Targets { values: values.clone(), used: slots.iter().map(used).collect(), outputs }
    }

    pub fn examples_at(&self, places: &[usize]) -> Vec<usize> {
        places.iter().map(|&place| self.reading.labeled[place]).collect()
    }

    pub fn squared_error(&self, values: &[f64], place: usize) -> f64 {
        values
            .iter()
            .zip(&self.targets[place * self.outputs..])
            .map(|(value, &truth)| (value - f64::from(truth)).powi(2))
            .sum()
    }
}
