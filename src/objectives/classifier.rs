//! The linear classifier on pooled parts, which the semi-supervised objectives share.

use std::sync::Arc;

use super::{HEAD, Head, Objective, Step, Targets};
use crate::Result;
use crate::autograd::{Activation, Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::{Builder, Linear, Parts, Pooling, Weights};

/// What a semi-supervised classifier learns from. It trains one network, not several members side by side.
#[derive(Clone, Debug)]
pub struct ClassifierSettings {
    /// The encoder's [`shape`](crate::nn::Encoder::shape).
    pub parts: [usize; 3],
    /// How the parts are pooled.
    pub pooling: Pooling,
    /// The number of classes.
    pub classes: usize,
    /// The class of each labeled example.
    pub labels: Targets<u32>,
    /// The examples of one step.
    pub batch: BatchSize,
    /// What the labeled examples are scored by.
    pub head: Head,
}

type Make = dyn Fn(&mut Builder, ClassifierSettings) -> Result<Box<dyn Objective>> + Send + Sync;

/// Makes an objective of your own, for [`Options::objective`](crate::recipes::Options::objective).
#[derive(Clone)]
pub struct CustomObjective(pub(crate) Arc<Make>);

impl CustomObjective {
    /// The objective must declare a [`LinearClassifier`], which is what the saved model predicts with.
    pub fn new<O: Objective + 'static>(
        make: impl Fn(&mut Builder, ClassifierSettings) -> Result<O> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |builder, settings| Ok(Box::new(make(builder, settings)?))))
    }
}

impl std::fmt::Debug for CustomObjective {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("CustomObjective")
    }
}

/// The layer that turns pooled parts into a score for each class.
pub struct LinearClassifier {
    layer: Linear,
    /// What it learns from.
    pub settings: ClassifierSettings,
}

impl LinearClassifier {
    /// Declares its parameters.
    pub fn new(builder: &mut Builder, settings: ClassifierSettings) -> Result<Self> {
        let layer = Linear::new(builder, HEAD, settings.pooling.width(settings.parts), settings.classes)?;
        Ok(Self { layer, settings })
    }

    /// `[examples, classes]`. With the margin head these are the margins, which serve as logits.
    pub fn logits(&self, weights: &Weights, parts: &Parts) -> Result<Tensor> {
        self.logits_of(weights, &self.settings.pooling.apply(parts)?)
    }

    /// The classes of the step's labeled examples.
    pub fn labels(&self, step: &Step) -> Vec<u32> {
        self.settings.labels.values_at(&step.batch.labeled)
    }

    /// The mean loss of the step's labeled examples, and the logits of its unlabeled ones.
    pub fn split(&self, step: &Step, parts: &Parts) -> Result<[Tensor; 2]> {
        let logits = self.logits(step.weights, parts)?;
        let labels = self.labels(step);
        let share = Weighting::All(1.0 / labels.len().max(1) as f32);
        let mean = Tensor::weighted_sum([(&self.losses(&logits, &labels)?, share)])?;
        Ok([mean, logits.narrow(0, labels.len()..step.batch.examples.len())?])
    }

    /// The logits of features that are already pooled.
    pub(super) fn logits_of(&self, weights: &Weights, pooled: &Tensor) -> Result<Tensor> {
        let logits = self.layer.forward(weights, pooled, Activation::Identity)?;
        logits.reshape(&logits.shape()[1..])
    }

    /// The loss of each row of `logits`. The first rows have `labels`, and the others a loss of 0.
    pub(super) fn losses(&self, logits: &Tensor, labels: &[u32]) -> Result<Tensor> {
        self.settings.head.losses(logits, labels)
    }
}
