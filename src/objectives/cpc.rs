//! `cpc`: semi-supervised contrastive predictive coding (Wang et al.).
//!
//! A GRU reads the first parts of each sequence into a Gaussian context, from which the later parts must be told
//! apart from all other parts of the batch. A linear classifier on the pooled parts learns from the labels.

use super::{HEAD, Objective, Step, Targets};
use crate::autograd::{Activation, Tensor};
use crate::data::BatchSize;
use crate::nn::{Builder, Gru, Init, Linear, Param, Parts, Pooling, Role, Weights, fan_in};
use crate::{Error, Result};

/// The context's log-variance starts here, so that its noise does not drown the first gradients.
const FIRST_LOG_VARIANCE: f32 = -4.0;

/// The contrastive objective, for a single member.
pub struct Cpc {
    gru: Gru,
    gaussian: Linear,
    predictors: Param,
    head: Linear,
    pooling: Pooling,
    context: usize,
    units: usize,
    rho: f32,
    targets: Targets<u32>,
    batch: BatchSize,
}

/// The sizes and weights of [`Cpc`].
#[derive(Clone, Copy, Debug)]
pub struct CpcSettings {
    /// The encoder's [`shape`](crate::nn::Encoder::shape).
    pub parts: [usize; 3],
    /// How the classifier pools the parts.
    pub pooling: Pooling,
    /// How many parts of a sequence are context; the others are predicted.
    pub context: usize,
    /// The size of the GRU's state.
    pub units: usize,
    /// The number of classes.
    pub classes: usize,
    /// A labeled example's cross-entropy has the weight `1 + rho`.
    pub rho: f32,
    /// The examples of one step.
    pub batch: BatchSize,
}

/// The loss and what it is made of.
#[non_exhaustive]
pub struct CpcTerms {
    /// `[examples, classes]`.
    pub logits: Tensor,
    /// The contrastive loss, summed over examples, sequences and steps.
    pub nce: Tensor,
    /// Summed over the labeled examples.
    pub cross_entropy: Tensor,
    /// `(nce + (1 + rho) * cross_entropy) / examples`.
    pub loss: Tensor,
}

impl Cpc {
    /// Declares the GRU, the Gaussian head, one bilinear map per predicted step, and the classifier.
    pub fn new(builder: &mut Builder, settings: CpcSettings, targets: Targets<u32>) -> Result<Self> {
        let CpcSettings { parts: parts @ [_, length, width], pooling, context, units, classes, rho, batch } = settings;
        if length <= context {
            return Err(Error::input("cpc predicts some patches from others, so it needs --grid 2 or more"));
        }
        let bias = Init::Halves(0.0, FIRST_LOG_VARIANCE);
        Ok(Self {
            gru: Gru::new(builder, "cpc.gru", width, units)?,
            gaussian: Linear::starting_at(builder, "cpc.gaussian", [units, 2 * units], fan_in(units), bias)?,
            predictors: builder.declare(
                "cpc.predictors",
                &[length - context, width, units],
                Role::Weight,
                fan_in(units),
            )?,
            head: Linear::new(builder, HEAD, pooling.width(parts), classes)?,
            pooling,
            context,
            units,
            rho,
            targets,
            batch,
        })
    }

    /// The loss of a batch whose first examples have `labels`, with standard normal `noise` of
    /// `[examples * sequences, units]` for the contexts.
    pub fn terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], noise: &Tensor) -> Result<CpcTerms> {
        let [_, examples, sequences, length, width] = parts.features.dims("cpc")?;
        let (sequences, units) = (examples * sequences, self.units);
        let seen = parts.features.reshape(&[sequences, length, width])?.narrow(1, 0..self.context)?;
        let gaussian = self.gaussian.forward(weights, &self.gru.last_state(weights, &seen)?, Activation::Identity)?;
        let gaussian = gaussian.reshape(&[sequences, 2 * units])?;
        let spread = gaussian.narrow(1, units..2 * units)?.scale(0.5)?.exp()?;
        let contexts = gaussian.narrow(1, 0..units)?.add(&spread.mul(noise)?)?;

        let predictors = weights[self.predictors].reshape(&weights[self.predictors].shape()[1..])?;
        let scores = contexts.bilinear_scores(&predictors, &parts.features.reshape(&[sequences * length, width])?)?;
        let is_real = |part: &usize| parts.real.as_ref().is_none_or(|real| real.get(*part) == Some(&true));
        let truths: Vec<_> = (0..sequences * length)
            .filter(|part| part % length >= self.context)
            .map(|part| is_real(&part).then_some(part as u32))
            .collect();
        let nce = scores.cross_entropy(&truths, parts.real.as_deref())?.sum()?;

        let logits = self.head.forward(weights, &self.pooling.apply(parts)?, Activation::Identity)?;
        let logits = logits.reshape(&logits.shape()[1..])?;
        let labels: Vec<_> = (0..examples).map(|example| labels.get(example).copied()).collect();
        let cross_entropy = logits.cross_entropy(&labels, None)?.sum()?;
        let loss = nce.add(&cross_entropy.scale(1.0 + self.rho)?)?.scale(1.0 / examples as f32)?;
        Ok(CpcTerms { logits, nce, cross_entropy, loss })
    }
}

impl Objective for Cpc {
    fn batch_size(&self) -> BatchSize {
        self.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let sequences = step.batch.examples.len() * step.network.encoder.shape()[0];
        let noise = Tensor::normal(&step.network.gpu, step.key, &[sequences, self.units])?;
        Ok(self.terms(step.weights, &step.parts()?, &self.targets.values_at(&step.batch.labeled), &noise)?.loss)
    }
}
