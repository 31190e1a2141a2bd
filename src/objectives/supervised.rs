//! `supervised`: cross-entropy on the labeled examples alone.

use super::{HEAD, Objective, Step, Targets};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::data::BatchSize;
use crate::nn::{Builder, Linear};

/// A linear classifier on the network's features.
pub struct Supervised {
    head: Linear,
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
    ) -> Result<Self> {
        Ok(Self { head: Linear::new(builder, HEAD, width, classes)?, targets, batch })
    }
}

impl Objective for Supervised {
    fn batch_size(&self) -> BatchSize {
        BatchSize { labeled: self.batch, unlabeled: 0 }
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let logits = self.head.forward(step.weights, &step.features()?, Activation::Identity)?;
        let [members, examples, classes] = logits.dims("supervised")?;
        let labels: Vec<_> = self.targets.values_at(&step.batch.labeled).into_iter().map(Some).collect();
        let losses = logits.reshape(&[members * examples, classes])?.cross_entropy(&labels, None)?;
        losses.reshape(&[members, examples])?.mul(&self.targets.mean_weights(logits.gpu(), step.batch)?)?.sum()
    }
}
