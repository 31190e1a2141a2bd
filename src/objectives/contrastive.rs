//! What the contrastive objectives share. A GRU reads the first parts of each sequence (patches or sentences) into a
//! Gaussian context. From that context, each later part must be picked out among all parts of the batch.

use super::Step;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Gru, Init, Linear, Param, Parts, Role, Weights, fan_in};
use crate::notices::setting_to;
use crate::{Error, Result};

/// The context's log-variance starts here, so that its noise does not drown the first gradients.
const FIRST_LOG_VARIANCE: f32 = -4.0;

/// The size of a contrastive objective's context.
#[derive(Clone, Copy, Debug)]
pub struct ContextSettings {
    /// How many parts of a sequence are context; the others are predicted.
    pub parts: usize,
    /// The size of the GRU's state.
    pub units: usize,
}

/// The part of the contexts' `noise` that belongs to the `index`th of so many `directions`.
pub(super) fn noise_of(noise: &Tensor, index: usize, directions: usize) -> Result<Tensor> {
    let sequences = noise.shape()[0] / directions;
    if directions == 1 { Ok(noise.clone()) } else { noise.narrow(0, index * sequences..(index + 1) * sequences) }
}

/// A diagonal Gaussian for each sequence: its means and then its log-variances, `[sequences, 2 * units]`.
pub(super) struct Gaussian(Tensor);

impl Gaussian {
    /// Each is `[sequences, units]`.
    pub fn mean_and_log_variance(&self) -> Result<[Tensor; 2]> {
        let units = self.0.shape()[1] / 2;
        Ok([self.0.narrow(1, 0..units)?, self.0.narrow(1, units..2 * units)?])
    }
}

/// Computes the distribution of each sequence's context from its first parts.
pub(super) struct ContextModel {
    gru: Gru,
    gaussian: Linear,
}

impl ContextModel {
    pub fn new(builder: &mut Builder, name: &str, inputs: usize, units: usize) -> Result<Self> {
        let (size, bias) = ([units, 2 * units], Init::Halves(0.0, FIRST_LOG_VARIANCE));
        Ok(Self {
            gru: Gru::new(builder, &format!("{name}.gru"), inputs, units)?,
            gaussian: Linear::starting_at(builder, &format!("{name}.gaussian"), size, fan_in(units), bias)?,
        })
    }

    /// The context after reading `steps`, which is `[sequences, steps, inputs]`.
    pub fn read(&self, weights: &Weights, steps: &Tensor) -> Result<Gaussian> {
        let both = self.gaussian.forward(weights, &self.gru.last_state(weights, steps)?, Activation::Identity)?;
        both.reshape(&both.shape()[1..]).map(Gaussian)
    }
}

/// One bilinear map for each predicted step, which scores a candidate part against a context.
pub(super) struct Predictors {
    maps: Param,
    pub context: ContextSettings,
}

impl Predictors {
    /// Declares the maps, for an encoder of the given shape.
    pub fn new(
        builder: &mut Builder,
        prefix: &str,
        [_, length, width]: [usize; 3],
        context: ContextSettings,
    ) -> Result<Self> {
        if length <= context.parts {
            return Err(Error::input(format!(
                "cpc predicts some patches from others, so it needs {} or more",
                setting_to("grid", "2")
            )));
        }
        let shape = [length - context.parts, width, context.units];
        let maps = builder.declare(&format!("{prefix}.predictors"), &shape, Role::Weight, fan_in(context.units))?;
        Ok(Self { maps, context })
    }

    /// The parts that the context is read from, `[sequences, steps, width]`.
    pub fn context_parts(&self, parts: &Parts) -> Result<Tensor> {
        let [_, examples, sequences, length, width] = parts.features.dims("cpc")?;
        parts.features.reshape(&[examples * sequences, length, width])?.narrow(1, 0..self.context.parts)
    }

    /// Standard normal noise for the step's contexts, in each of so many `directions` in turn.
    pub fn noise(&self, step: &Step, directions: usize) -> Result<Tensor> {
        let sequences = step.batch.examples.len() * step.network.encoder.shape()[0];
        Tensor::normal(&step.network.gpu, step.key, &[directions * sequences, self.context.units])
    }

    /// The cross-entropy of picking out each true part, and how many of those parts are real. The sum of the
    /// cross-entropies is the InfoNCE loss.
    pub fn nce(&self, weights: &Weights, parts: &Parts, context: &Gaussian, noise: &Tensor) -> Result<(Tensor, usize)> {
        let [_, examples, sequences, length, width] = parts.features.dims("cpc")?;
        let count = examples * sequences * length;
        let drawn = context.0.gaussian_draw(noise)?;
        let scores = drawn.bilinear_scores(&weights.single(self.maps)?, &parts.features.reshape(&[count, width])?)?;
        let is_real = |part: usize| parts.real.as_ref().is_none_or(|real| real.get(part) == Some(&true));
        let predicted = (0..count).filter(|part| part % length >= self.context.parts);
        let targets: Vec<_> = predicted.map(|part| is_real(part).then_some(part as u32)).collect();
        Ok((scores.cross_entropy(&targets, parts.real.as_deref())?, targets.iter().flatten().count()))
    }
}
