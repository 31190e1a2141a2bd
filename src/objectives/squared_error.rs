//! `nn`: squared error on the labeled examples alone.

use super::{HEAD, Objective, Step, Targets};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::data::BatchSize;
use crate::nn::{Builder, Linear};

/// A linear output on the network's features.
pub struct SquaredError {
    head: Linear,
    targets: Targets<f32>,
    batch: usize,
}

impl SquaredError {
    /// Declares the output layer for features of `width`. A step takes `batch` labeled examples.
    pub fn new(builder: &mut Builder, width: usize, targets: Targets<f32>, batch: usize) -> Result<Self> {
        Ok(Self { head: Linear::xavier(builder, HEAD, width, targets.outputs)?, targets, batch })
    }
}

impl Objective for SquaredError {
    fn batch_size(&self) -> BatchSize {
        BatchSize { labeled: self.batch, unlabeled: 0 }
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let gpu = &step.network.gpu;
        let places = &step.batch.labeled;
        let [targets, _] = self.targets.tensors(gpu, places)?;
        let weights = self.targets.mean_weights(gpu, step.batch)?;
        let predictions = self.head.forward(step.weights, &step.features()?, Activation::Identity)?;
        predictions.sub(&targets)?.square()?.mean_axis(2)?.mul(&weights)?.sum()
    }
}
