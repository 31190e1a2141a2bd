//! What a learner is given: the labels, and the features of the examples.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use rand::seq::IndexedRandom;

use super::Options;
use super::features::{ExamplePool, FeatureSet, Featurizer, get_or_try_init};
use crate::algorithms::censored::mean_beyond;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::slips::Normal;
use crate::data::{Dataset, Side, Terms, TextField, mean_and_std};
use crate::gpu::Gpu;
use crate::train::Observer;
use crate::{Error, Key, Result};

/// The expected errors at limits depend on the mean of all errors, and settle within this many rounds.
const EXPECTATION_ROUNDS: usize = 30;

/// A featurizer, and the most unlabeled examples that it is given beside the labeled ones.
pub(crate) type FeaturePlan = Option<(Box<dyn Featurizer>, usize)>;

/// One data set to learn from, and what all learners share while they do.
#[derive(Clone)]
pub(crate) struct Problem<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    /// For the seed, the checkpoints, the ranks and the earlier model. The plan has resolved all other options.
    pub options: &'a Options,
    /// The indices of the labeled examples. A position in this list names a label.
    pub labeled: Vec<usize>,
    /// The class of each label; empty for numbers and tags.
    pub classes: Rc<[u32]>,
    /// The number of each label; empty for classes.
    pub values: Rc<[f64]>,
    /// For each fold, the numbers that it learns in place of `values`, where `values` depend on labels that the fold
    /// holds out. It is empty where all folds learn the `values`.
    pub fold_values: Rc<[Rc<[f64]>]>,
    /// For each label that is only a limit, that limit and its side. It is empty until imputation has replaced the
    /// limits in `values`.
    limits: Rc<[Option<(f64, Side)>]>,
    featurizer: &'a FeaturePlan,
    features: Rc<OnceCell<FeatureSet>>,
    terms: Rc<RefCell<HashMap<TextField, Terms>>>,
}

impl<'a> Problem<'a> {
    pub fn new(gpu: &'a Gpu, data: &'a Dataset, options: &'a Options, featurizer: &'a FeaturePlan) -> Self {
        let labeled = data.labeled();
        Self {
            gpu,
            data,
            options,
            classes: labeled.iter().filter_map(|&i| data.labels.class(i)).collect(),
            values: labeled.iter().filter_map(|&i| data.labels.number(i)).collect(),
            labeled,
            fold_values: Rc::default(),
            limits: Rc::default(),
            featurizer,
            features: Rc::default(),
            terms: Rc::default(),
        }
    }

    /// The problem of learning these `values` of some examples. It shares the features of `self`.
    pub fn of_examples(&self, labeled: Vec<usize>, values: Rc<[f64]>) -> Self {
        Self { labeled, values, fold_values: Rc::default(), limits: Rc::default(), ..self.clone() }
    }

    /// The same labels and features, under other options.
    pub fn with_options(&self, options: &'a Options) -> Self {
        Self { options, ..self.clone() }
    }

    /// The same labels, with other numbers to learn in each fold, and in the fit to all.
    pub fn with_fold_values(&self, values: &[f64], fold_values: Rc<[Rc<[f64]>]>) -> Self {
        Self { fold_values, ..self.with_values(values) }
    }

    /// The same labels, with each limit replaced by its likely value. Scores still go by the limits.
    pub fn with_likely_values(&self, values: Rc<[f64]>, fold_values: Rc<[Rc<[f64]>]>) -> Self {
        let limits = (0..self.labeled.len()).map(|label| Some((self.values[label], self.side(label)?))).collect();
        Self { values, fold_values, limits, ..self.clone() }
    }

    /// The same labels on another scale.
    pub fn mapped(&self, map: impl Fn(f64) -> f64) -> Self {
        let mapped = |values: &Rc<[f64]>| Rc::from_iter(values.iter().map(|&value| map(value)));
        self.with_fold_values(&mapped(&self.values), self.fold_values.iter().map(mapped).collect())
    }

    /// The numbers that a fold learns. `None` stands for the fit to all labels.
    pub fn values_in(&self, fold: Option<usize>) -> &[f64] {
        fold.and_then(|fold| self.fold_values.get(fold)).unwrap_or(&self.values)
    }

    /// The side that a label's truth lies on, if the data gives only a limit.
    pub fn side(&self, label: usize) -> Option<Side> {
        self.data.censored.side(self.labeled[label])
    }

    /// The limit that a label's likely value stands for, if it does.
    pub fn limit(&self, label: usize) -> Option<(f64, Side)> {
        *self.limits.get(label)?
    }

    /// The same examples, with other numbers to learn.
    pub fn with_values(&self, values: &[f64]) -> Self {
        self.of_examples(self.labeled.clone(), values.into())
    }

    /// The problem of learning only some `labels`, which must be numbers.
    pub fn only(&self, labels: &[usize]) -> Self {
        let examples = labels.iter().map(|&label| self.labeled[label]).collect();
        self.of_examples(examples, labels.iter().map(|&label| self.values[label]).collect())
    }

    /// How many values a model gives for an example: one for each class, or one for a number.
    pub fn outputs(&self) -> usize {
        self.data.schema.outputs()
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

    pub fn pool<'b>(&'b self, entry_prefix: &'b str) -> ExamplePool<'b> {
        let examples = self.labeled_and_sample(self.featurizer.as_ref().map_or(0, |it| it.1));
        ExamplePool { gpu: self.gpu, data: self.data, examples, checkpoints: &self.options.checkpoints, entry_prefix }
    }

    /// The labeled examples, and then a random sample of the others.
    pub fn labeled_and_sample(&self, most_unlabeled: usize) -> Vec<usize> {
        let mut examples = self.data.labeled();
        let mut rng = Key(self.options.seed).named("pool").rng();
        examples.extend(self.data.unlabeled().sample(&mut rng, most_unlabeled));
        examples
    }

    /// The classes or tags of some `labels`, as a column of 0 and 1 for each.
    pub fn one_hot(&self, labels: &[usize]) -> Matrix {
        Matrix::from_fn(self.outputs(), labels.len(), |class, i| {
            f32::from(self.classes_of(labels[i]).contains(&(class as u32)))
        })
    }

    /// A label's one class, or its tags.
    pub fn classes_of(&self, label: usize) -> &'a [u32] {
        self.data.labels.classes(self.labeled[label]).unwrap_or_default()
    }

    /// Terms for one text of the examples. They do not depend on any label's value, so all learners share them.
    pub fn terms(&self, field: TextField, fit: impl FnOnce() -> Terms) -> Terms {
        self.terms.borrow_mut().entry(field).or_insert_with(fit).clone()
    }

    /// The labels as numbers to regress on.
    pub fn standard_targets(&self) -> StandardTargets {
        let with_classes = Vec::from_iter((0..self.labeled.len()).filter(|_| self.values.is_empty()));
        let values = [&self.values[..], self.one_hot(&with_classes).cast().as_slice()].concat();
        let (mean, std) = mean_and_std(&values);
        let standardised = |values: &[f64]| values.iter().map(|value| ((value - mean) / std) as f32).collect();
        StandardTargets {
            values: standardised(&values),
            of_folds: self.fold_values.iter().map(|values| standardised(values)).collect(),
            limits: self.limits.iter().map(|limit| limit.map(|(limit, side)| ((limit - mean) / std, side))).collect(),
            mean,
            std,
        }
    }
}

/// The labeled numbers, or one-hot classes, standardised.
pub(crate) struct StandardTargets {
    /// `[labels, outputs]`.
    pub values: Rc<[f32]>,
    of_folds: Vec<Rc<[f32]>>,
    limits: Vec<Option<(f64, Side)>>,
    /// The mean and the standard deviation that they had before.
    pub mean: f64,
    pub std: f64,
}

impl StandardTargets {
    /// See [`Problem::values_in`].
    pub fn in_fold(&self, fold: Option<usize>) -> &Rc<[f32]> {
        fold.and_then(|fold| self.of_folds.get(fold)).unwrap_or(&self.values)
    }

    pub fn differ_by_fold(&self) -> bool {
        !self.of_folds.is_empty()
    }

    /// The squared error of a number that is predicted for each of the `labels`. Where a label is only a limit, it is
    /// the expected error, given the other errors and the side on which the truth lies.
    pub fn expected_squared_errors(&self, labels: &[usize], predict: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut errors = Vec::from_iter(labels.iter().map(|&label| self.squared_error(&[predict(label)], label)));
        let limits = labels.iter().enumerate().filter_map(|(at, &label)| Some((at, (*self.limits.get(label)?)?)));
        let shortfalls = limits.map(|(at, (limit, side))| (at, side.sign() * (limit - predict(labels[at]))));
        let shortfalls = Vec::from_iter(shortfalls);
        if shortfalls.is_empty() {
            return errors;
        }
        for _ in 0..EXPECTATION_ROUNDS {
            let error = Normal { mean: 0.0, std: (errors.iter().sum::<f64>() / errors.len() as f64).sqrt().max(1e-12) };
            for &(at, shortfall) in &shortfalls {
                errors[at] = error.std.powi(2) + shortfall * mean_beyond(error, shortfall, Side::Above);
            }
        }
        errors
    }

    /// An output beyond a label that is only a limit has no error.
    pub fn squared_error(&self, outputs: &[f64], label: usize) -> f64 {
        if let Some(&Some((limit, side))) = self.limits.get(label) {
            return (outputs[0] - side.nearest(limit, outputs[0])).powi(2);
        }
        let truths = &self.values[label * outputs.len()..];
        outputs.iter().zip(truths).map(|(output, &truth)| (output - f64::from(truth)).powi(2)).sum()
    }
}
