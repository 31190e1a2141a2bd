//! `supervised`: a classifier that learns from the labeled examples alone.

use super::{HEAD, Head, Objective, Step, Targets};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::data::BatchSize;
use crate::nn::{Builder, Linear};

/// A linear classifier on the network's features.
pub struct Supervised {
    layer: Linear,
    head: Head,
    targets: Targets<u32>,
    batch: usize,
}

impl Supervised {
    /// Declares the classifier for features of `width`. A step takes `batch` labeled examples.
    pub fn new(
        builder: &mut Builder,
        width: usize,
        classes: usize,
        targets: Targets<u32>,
        batch: usize,
        head: Head,
    ) -> Result<Self> {
        Ok(Self { layer: Linear::new(builder, HEAD, width, classes)?, head, targets, batch })
    }
}

impl Objective for Supervised {
    fn batch_size(&self) -> BatchSize {
        BatchSize { labeled: self.batch, unlabeled: 0 }
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let logits = self.layer.forward(step.weights, &step.features()?, Activation::Identity)?;
        let [members, examples, classes] = logits.dims("supervised")?;
        let labels = self.targets.values_at(&step.batch.labeled);
        let losses = self.head.losses(&logits.reshape(&[members * examples, classes])?, &labels)?;
        losses.reshape(&[members, examples])?.mul(&self.targets.mean_weights(logits.gpu(), step.batch)?)?.sum()
    }
}
