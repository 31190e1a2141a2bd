//! What a learner is given: the labels, and the features of the examples.

use std::cell::OnceCell;
use std::rc::Rc;

use rand::seq::IndexedRandom;

use super::Options;
use super::features::{FeatureSet, Featurizer, Pool, get_or_try_init};
use crate::data::{Dataset, Labels, mean_and_std};
use crate::gpu::Gpu;
use crate::train::Observer;
use crate::{Error, Key, Result};

/// A featurizer, and the most unlabeled examples that it is given beside the labeled ones.
pub(super) type FeaturePlan = Option<(Box<dyn Featurizer>, usize)>;

/// One data set to learn from, and what all learners share while they do.
#[derive(Clone)]
pub(super) struct Problem<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    /// For the seed, the checkpoints, the ranks and the earlier model. The plan has resolved all other options.
    pub options: &'a Options,
    /// The indices of the labeled examples. A position in this list names a label.
    pub labeled: Vec<usize>,
    /// The class of each label; empty for numbers.
    pub classes: Rc<[u32]>,
    /// The number of each label; empty for classes.
    pub values: Rc<[f64]>,
    featurizer: &'a FeaturePlan,
    features: Rc<OnceCell<FeatureSet>>,
}

impl<'a> Problem<'a> {
    pub fn new(gpu: &'a Gpu, data: &'a Dataset, options: &'a Options, featurizer: &'a FeaturePlan) -> Self {
        let (classes, values) = match &data.labels {
            Labels::Classes(classes) => (classes.iter().flatten().copied().collect(), Rc::from([])),
            Labels::Values(values) => (Rc::from([]), values.iter().flatten().copied().collect()),
        };
        Self { gpu, data, options, labeled: data.labeled(), classes, values, featurizer, features: Rc::default() }
    }

    /// The problem of learning these `values` of some examples. It shares this one's features.
    pub fn of_examples(&self, labeled: Vec<usize>, values: Rc<[f64]>) -> Self {
        Self { labeled, values, ..self.clone() }
    }

    /// The same examples, with other numbers to learn.
    pub fn with_values(&self, values: &[f64]) -> Self {
        self.of_examples(self.labeled.clone(), values.into())
    }

    /// Only some of its numbers.
    pub fn only(&self, labels: &[usize]) -> Self {
        let examples = labels.iter().map(|&label| self.labeled[label]).collect();
        self.of_examples(examples, labels.iter().map(|&label| self.values[label]).collect())
    }

    /// How many values a model gives for an example: one for each class, or one for a number.
    pub fn outputs(&self) -> usize {
        self.data.schema.classes.as_ref().map_or(1, Vec::len)
    }

    /// The features of the [`pool`](Self::pool). They are computed when they are first asked for, so a resumed run
    /// whose learners no longer need them does not wait for them. `entry_prefix` names their entries in the checkpoint.
    pub fn features(&self, entry_prefix: &str, observer: &mut Observer) -> Result<&FeatureSet> {
        get_or_try_init(&self.features, || {
            self.featurizer()?.featurize(&self.pool(entry_prefix), observer).inspect(|_| self.gpu.trim())
        })
    }

    pub fn featurizer(&self) -> Result<&dyn Featurizer> {
        self.featurizer.as_ref().map(|it| &*it.0).ok_or_else(|| Error::input("the plan has no featurizer"))
    }

    pub fn pool<'b>(&'b self, entry_prefix: &'b str) -> Pool<'b> {
        let examples = self.labeled_and_sample(self.featurizer.as_ref().map_or(0, |it| it.1));
        Pool { gpu: self.gpu, data: self.data, examples, checkpoints: &self.options.checkpoints, entry_prefix }
    }

    /// The labeled examples, and then a random sample of the others.
    pub fn labeled_and_sample(&self, most_unlabeled: usize) -> Vec<usize> {
        let (mut examples, mut rng) = (self.data.labeled(), Key(self.options.seed).named("pool").rng());
        examples.extend(self.data.unlabeled().sample(&mut rng, most_unlabeled));
        examples
    }

    /// The labels as numbers to regress on.
    pub fn standard_targets(&self) -> StandardTargets {
        let one_hot = |&class: &u32| (0..self.outputs()).map(move |output| f64::from(output == class as usize));
        let values: Vec<_> = match &self.data.labels {
            Labels::Values(_) => self.values.to_vec(),
            Labels::Classes(_) => self.classes.iter().flat_map(one_hot).collect(),
        };
        let (mean, std) = mean_and_std(&values);
        StandardTargets { values: values.iter().map(|value| ((value - mean) / std) as f32).collect(), mean, std }
    }
}

/// The labeled numbers, or one-hot classes, standardised.
pub(super) struct StandardTargets {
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
