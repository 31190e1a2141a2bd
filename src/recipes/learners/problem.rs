//! What a learner is given: the labels, and the examples in the form that it reads.

use std::cell::OnceCell;
use std::rc::Rc;

use rand::seq::IndexedRandom;

use crate::data::{Dataset, Examples, Labels, Sampler, mean_and_std};
use crate::gpu::Gpu;
use crate::model::Frozen;
use crate::nn::{Arrays, Network, NetworkSpec, Parameters, Preprocessing};
use crate::objectives::Objective;
use crate::recipes::Options;
use crate::recipes::features::{FeatureSet, Featurizer, Pool, get_or_try_init};
use crate::recipes::warm_start::WarmStart;
use crate::train::{Checkpoints, Observer, Plan, Ranks, Trainer};
use crate::{Error, Key, Result};

/// What a learner that trains on the device reads.
#[derive(Clone)]
pub enum Input {
    /// The rows of a table, with this scaling.
    Rows(Preprocessing),
    /// The output of the plan's featurizer.
    Features,
    /// Images or texts, through an encoder that is trained too.
    Encoder(TrainableEncoder),
}

#[derive(Clone)]
pub struct TrainableEncoder {
    pub network: NetworkSpec,
    /// The weights that it starts at. Those that are missing start at random.
    pub weights: Arrays,
    /// The learning rate that suits it.
    pub lr: f32,
}

/// One data set to learn from, and what all learners share while they do.
pub struct Problem<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    /// The indices of the labeled examples. A position in this list names a label.
    pub labeled: Vec<usize>,
    /// The class of each label; empty for numbers.
    pub classes: Rc<[u32]>,
    pub key: Key,
    pub checkpoints: &'a Checkpoints,
    pub warm_start: WarmStart<'a>,
    ranks: &'a Ranks,
    /// The featurizer, and the most unlabeled examples to give it.
    featurizer: Option<(&'a dyn Featurizer, usize)>,
    features: OnceCell<FeatureSet>,
}

impl<'a> Problem<'a> {
    pub fn new(
        gpu: &'a Gpu,
        data: &'a Dataset,
        options: &'a Options,
        featurizer: Option<(&'a dyn Featurizer, usize)>,
    ) -> Self {
        let classes = match &data.labels {
            Labels::Classes(classes) => classes.iter().flatten().copied().collect(),
            Labels::Values(_) => Rc::from([]),
        };
        let Options { seed, checkpoints, ranks, from, .. } = options;
        let (labeled, warm_start) = (data.labeled(), WarmStart(from.as_deref()));
        Self {
            gpu,
            data,
            labeled,
            classes,
            key: Key(*seed),
            checkpoints,
            warm_start,
            ranks,
            featurizer,
            features: OnceCell::new(),
        }
    }

    /// How many values a model gives for an example: one for each class, or one for a number.
    pub fn outputs(&self) -> usize {
        self.data.schema.classes.as_ref().map_or(1, Vec::len)
    }

    /// The features of the labeled examples and of a sample of the others. They are computed when first asked for, so
    /// a resumed run whose learners are past needing them does not wait. See [`Pool::entry_prefix`].
    pub fn features(&self, entry_prefix: &str, observer: &mut Observer) -> Result<&FeatureSet> {
        get_or_try_init(&self.features, || {
            let (featurizer, pool) = self.pool(entry_prefix)?;
            featurizer.featurize(&pool, observer).inspect(|_| self.gpu.trim())
        })
    }

    /// The encoder that gives the features.
    pub fn frozen_encoder(&self, observer: &mut Observer) -> Result<Frozen> {
        match self.features.get() {
            Some(features) => features.encoder().cloned(),
            None => self.pool("").and_then(|(featurizer, pool)| featurizer.encoder(&pool, observer)),
        }
    }

    fn pool<'b>(&'b self, entry_prefix: &'b str) -> Result<(&'b dyn Featurizer, Pool<'b>)> {
        let (featurizer, most_unlabeled) = self.featurizer.ok_or_else(|| Error::input("the plan has no featurizer"))?;
        let mut examples = self.labeled.clone();
        examples.extend(self.data.unlabeled().sample(&mut self.key.named("pool").rng(), most_unlabeled));
        Ok((featurizer, Pool { gpu: self.gpu, data: self.data, examples, checkpoints: self.checkpoints, entry_prefix }))
    }

    /// A stage of training that is shared among the ranks, and goes on from where the checkpoint has it.
    pub fn trainer<'b>(
        &self,
        (network, objective, parameters): (Network, Box<dyn Objective>, Parameters),
        examples: &'b Examples,
        sampler: Sampler,
        plan: &Plan,
    ) -> Result<Trainer<'b>> {
        let trainer = Trainer::new(network, objective, parameters, examples, sampler, plan.clone())?;
        trainer.with_ranks(self.ranks)?.with_checkpoints(self.checkpoints)
    }

    /// The labels as numbers to regress on.
    pub fn standard_targets(&self) -> StandardTargets {
        let outputs = self.outputs();
        let one_hot = |&class: &u32| (0..outputs).map(move |output| f64::from(output == class as usize));
        let values: Vec<_> = match &self.data.labels {
            Labels::Values(values) => values.iter().flatten().copied().collect(),
            Labels::Classes(_) => self.classes.iter().flat_map(one_hot).collect(),
        };
        let (mean, std) = mean_and_std(&values);
        StandardTargets { values: values.iter().map(|value| ((value - mean) / std) as f32).collect(), mean, std }
    }
}

/// The labeled numbers, or one-hot classes, standardised.
pub struct StandardTargets {
    /// `[labels, outputs]`.
    pub values: Rc<[f32]>,
    /// The mean and the standard deviation that they had before.
    pub mean: f64,
    pub std: f64,
}

impl StandardTargets {
    pub fn squared_error(&self, outputs: &[f64], label: usize) -> f64 {
        let truths = &self.values[label * outputs.len()..];
        outputs.iter().zip(truths).map(|(output, &truth)| (output - f64::from(truth)).powi(2)).sum()
    }
}
