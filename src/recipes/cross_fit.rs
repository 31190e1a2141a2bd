//! Training one member per fold, all folds as one batch, each stopped early.
//!
//! A fold's member is taken at the step, and with the alpha, at which the *other* folds did best on their held-out
//! labels. That is four times as many labels to choose by, and the fold's own labels play no part in the choice,
//! so its predictions for them make an honest score.

use rand::seq::SliceRandom;

use super::{Options, classes_of};
use crate::data::{BatchSize, Dataset, Folds, Labels, Sampler, mean_and_std};
use crate::gpu::Gpu;
use crate::metrics::softmax;
use crate::model::{Architecture, HeadSpec, Member, Outputs, Runner};
use crate::nn::{Arrays, Augmentation, Builder, GpHead, Rates, member_of, stack};
use crate::objectives::{GaussianProcess, Jitter, Objective, SquaredError, Supervised, Targets};
use crate::train::{Observer, Plan, Schedule, Trainer};
use crate::{Key, Result};

const LABELED_BATCH: usize = 256;
const UNLABELED_BATCH: usize = 128;
/// Early stopping looks at no more labels than this, as its cost is cubic in them.
const MAX_CHECKED: usize = 512;

/// One run of the training loop.
pub(super) struct Stage<'a> {
    pub name: &'a str,
    pub architecture: &'a Architecture,
    /// The weights of the unlabeled variance to choose from.
    pub alphas: &'a [f32],
    pub steps: usize,
    pub rates: Rates,
    /// Each fold's parameters from the stage before, if there was one.
    pub start: &'a [Arrays],
}

/// Members that predict together, and what they predicted for the labels that they held out.
pub(super) struct Component {
    /// Their weights add up to 1.
    pub members: Vec<Member>,
    /// For each labeled example; zeros where no fold held it out.
    pub held_out: Outputs,
}

/// A table's labels, split into folds.
pub(super) struct CrossFit<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    pub options: &'a Options,
    pub folds: Folds,
    pub labeled: Vec<usize>,
    /// The class of each labeled example; empty for regression.
    pub classes: Vec<u32>,
    /// `[labeled, outputs]`: standardised numbers.
    pub targets: Vec<f32>,
    pub outputs: usize,
    /// The numbers' mean and standard deviation.
    pub scale: (f64, f64),
}

impl<'a> CrossFit<'a> {
    pub fn new(gpu: &'a Gpu, data: &'a Dataset, options: &'a Options) -> Self {
        let key = Key(options.seed).named("folds");
        let folds = match options.folds.unwrap_or(5) {
            1 => Folds::new(data, 10, key).first_only(),
            count => Folds::new(data, count, key),
        };
        let (classes, outputs) = (classes_of(data), data.schema.classes.as_ref().map_or(1, Vec::len));
        let (targets, scale) = match &data.labels {
            Labels::Values(values) => {
                let values: Vec<_> = values.iter().flatten().copied().collect();
                let (mean, std) = mean_and_std(&values);
                (values.iter().map(|value| ((value - mean) / std) as f32).collect(), (mean, std))
            }
            Labels::Classes(_) => (Vec::new(), (0.0, 1.0)),
        };
        Self { gpu, data, options, folds, labeled: data.labeled(), classes, targets, outputs, scale }
    }

    /// Trains a member for each alpha and fold, and returns each fold's chosen parameters.
    pub fn train(&self, stage: &Stage, observer: &mut Observer) -> Result<Vec<Arrays>> {
        let (folds, key) = (self.folds.count, Key(self.options.seed).named(stage.name));
        let members = folds * stage.alphas.len();
        let start = stack(stage.start.iter().cycle().take(members));
        let mut builder = Builder::random(members, key.named("weights")).starting_from(&start);
        let network = stage.architecture.network.build(self.gpu, &mut builder)?;
        let objective = self.objective(stage, &mut builder, network.width())?;
        let sampler = Sampler::new(self.labeled.clone(), self.data.unlabeled(), key.named("batches"));
        let plan = Plan {
            stage: stage.name.to_owned(),
            steps: stage.steps,
            rates: stage.rates,
            schedule: Schedule::Constant,
            augmentation: Augmentation::NONE,
            key,
        };
        let mut trainer =
            Trainer::new(network, objective, builder.build(self.gpu)?, &self.data.examples, sampler, plan)?;

        let mut checked: Vec<_> = (0..self.labeled.len()).collect();
        checked.shuffle(&mut key.named("checked").rng());
        checked.truncate(MAX_CHECKED);
        let mut best = vec![(f64::INFINITY, Arrays::new()); folds];
        while trainer.advance(observer)? {
            let arrays = trainer.download()?;
            let errors = self.held_out_errors(stage.architecture, members, &arrays, &checked)?;
            for (alpha, errors) in errors.chunks(folds).enumerate() {
                for (fold, best) in best.iter_mut().enumerate() {
                    let error =
                        (0..folds).filter(|&other| other != fold || folds == 1).map(|other| errors[other]).sum();
                    // Of equals the later wins, so with nothing held out the whole stage counts.
                    if error <= best.0 || best.1.is_empty() {
                        *best = (error, member_of(&arrays, alpha * folds + fold));
                    }
                }
            }
        }
        Ok(best.into_iter().map(|(_, arrays)| arrays).collect())
    }

    /// Each fold predicts the labels that it held out. Then a GP takes those labels in too.
    pub fn component(&self, architecture: &Architecture, per_fold: &[Arrays]) -> Result<Component> {
        let (examples, targets) = (&self.data.examples, Targets::single(self.targets.clone(), self.outputs));
        let all: Vec<_> = (0..self.labeled.len()).collect();
        let mut component = Component { members: Vec::new(), held_out: Outputs::zeros(all.len(), self.outputs) };
        for (fold, arrays) in per_fold.iter().enumerate() {
            let (mut runner, places) = (Runner::new(self.gpu, architecture, 1, arrays)?, self.folds.held_out(fold));
            runner.condition(examples, &self.labeled, &targets, &self.folds.training(fold))?;
            let outputs = &runner.outputs(examples, &self.examples_at(&places), runner.chunk_len())?[0];
            for (index, &place) in places.iter().enumerate() {
                component.held_out.values[place * self.outputs..][..self.outputs].copy_from_slice(outputs.of(index));
                component.held_out.variances[place] = outputs.variances[index];
            }
            runner.condition(examples, &self.labeled, &targets, &all)?;
            let weight = 1.0 / per_fold.len() as f64;
            component.members.push(Member { weight, architecture: architecture.clone(), arrays: runner.arrays()? });
        }
        Ok(component)
    }

    fn objective(&self, stage: &Stage, builder: &mut Builder, width: usize) -> Result<Box<dyn Objective>> {
        let (members, labeled) = (builder.members(), self.options.batch.unwrap_or(LABELED_BATCH));
        let targets = self.by_member(&self.targets, self.outputs, members);
        Ok(match stage.architecture.head {
            HeadSpec::Linear if self.classes.is_empty() => {
                Box::new(SquaredError::new(builder, width, targets, labeled)?)
            }
            HeadSpec::Linear => Box::new(Supervised::new(
                builder,
                width,
                self.outputs,
                self.by_member(&self.classes, 1, members),
                labeled,
            )?),
            HeadSpec::Gp(kernel) => {
                let unlabeled = if stage.alphas.iter().any(|&alpha| alpha > 0.0) { UNLABELED_BATCH } else { 0 };
                Box::new(GaussianProcess {
                    head: GpHead::new(builder, kernel, width)?,
                    targets,
                    alphas: stage.alphas.iter().flat_map(|&alpha| vec![alpha; self.folds.count]).collect(),
                    batch: BatchSize { labeled, unlabeled },
                    jitter: Jitter::default(),
                })
            }
        })
    }

    fn by_member<T: Copy>(&self, values: &[T], outputs: usize, members: usize) -> Targets<T> {
        let used = |member| self.folds.held_by.iter().map(|&fold| fold != Some(member % self.folds.count)).collect();
        Targets { values: vec![values.to_vec(); members], used: (0..members).map(used).collect(), outputs }
    }

    fn examples_at(&self, places: &[usize]) -> Vec<usize> {
        places.iter().map(|&place| self.labeled[place]).collect()
    }

    /// Each member's total error on the labels among `places` that it holds out.
    fn held_out_errors(
        &self,
        architecture: &Architecture,
        members: usize,
        arrays: &Arrays,
        places: &[usize],
    ) -> Result<Vec<f64>> {
        let (examples, targets) = (&self.data.examples, self.by_member(&self.targets, self.outputs, members));
        let mut runner = Runner::new(self.gpu, architecture, members, arrays)?;
        runner.condition(examples, &self.labeled, &targets, places)?;
        let outputs = runner.outputs(examples, &self.examples_at(places), runner.chunk_len().min(places.len()))?;
        let error = |values: &[f64], place: usize| match (architecture.head, self.classes.get(place)) {
            (HeadSpec::Linear, Some(&class)) => -softmax(values, 1.0)[class as usize].max(1e-15).ln(),
            _ => self.squared_error(values, place),
        };
        let total = |(outputs, used): (&Outputs, &Vec<bool>)| {
            let held_out = places.iter().enumerate().filter(|&(_, &place)| !used[place]);
            held_out.map(|(index, &place)| error(outputs.of(index), place)).sum()
        };
        Ok(outputs.iter().zip(&targets.used).map(total).collect())
    }

    pub fn squared_error(&self, values: &[f64], place: usize) -> f64 {
        values
            .iter()
            .zip(&self.targets[place * self.outputs..])
            .map(|(value, &truth)| (value - f64::from(truth)).powi(2))
            .sum()
    }
}
