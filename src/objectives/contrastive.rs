//! What the contrastive objectives share. A GRU reads the first parts of each sequence (patches or sentences) into a
//! Gaussian context. From that context, each later part must be picked out among all parts of the batch.
//!
//! Each direction of reading has its own weights, stacked in shared tensors. The sequences of all directions follow one
//! another in one batch, so four directions take no more launches than one.

use std::ops::Range;

use super::Step;
use super::direction::Direction;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Gru, Init, Linear, Param, Parts, Role, Weights, fan_in};
use crate::settings::GRID_2;
use crate::{Error, Result};

/// The context's log-variance starts here, so that its noise does not drown the first gradients.
const FIRST_LOG_VARIANCE: f32 = -4.0;

/// The size of a contrastive objective's context.
#[derive(Clone, Copy, Debug)]
pub struct ContextSettings {
    /// How many parts of a sequence are context.
    pub parts: usize,
    /// How many parts after those are passed over. The rest are predicted.
    pub skipped: usize,
    /// The size of the GRU's state.
    pub units: usize,
    /// The number of features that each part is first reduced to, if any. The bilinear maps could do that themselves, so
    /// it only saves work on a wide encoder.
    pub reduced_width: Option<usize>,
}

impl ContextSettings {
    /// The shape of the parts that the contrastive layers read, from an encoder of this shape.
    pub(super) fn reduced(self, [sequences, length, width]: [usize; 3]) -> [usize; 3] {
        [sequences, length, self.reduced_width.unwrap_or(width)]
    }

    /// How many parts of an example are predicted in one direction, from an encoder of this shape.
    pub(crate) fn predictions(self, [sequences, length, _]: [usize; 3]) -> usize {
        sequences * length.saturating_sub(self.first_predicted())
    }

    fn first_predicted(self) -> usize {
        self.parts + self.skipped
    }
}

/// The linear layer of [`ContextSettings::reduced_width`], which all directions share.
pub(super) struct Reduction(Option<Linear>);

impl Reduction {
    pub fn new(builder: &mut Builder, [.., width]: [usize; 3], context: ContextSettings) -> Result<Self> {
        context.reduced_width.map(|reduced| Linear::new(builder, "cpc.reduction", width, reduced)).transpose().map(Self)
    }

    pub fn apply(&self, weights: &Weights, parts: &Parts) -> Result<Parts> {
        match &self.0 {
            Some(layer) => parts.clone().map_rows(|rows| layer.forward(weights, rows, Activation::Identity)),
            None => Ok(parts.clone()),
        }
    }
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
        let size = [units, 2 * units];
        let bias = Init::Halves(0.0, FIRST_LOG_VARIANCE);
        Ok(Self {
            gru: Gru::new(builder, &format!("{name}.gru"), inputs, units)?,
            gaussian: Linear::starting_at(builder, &format!("{name}.gaussian"), size, fan_in(units), bias)?,
        })
    }

    /// The context after reading `steps`, which is `[sequences, steps, inputs]` with each direction's sequences in
    /// turn.
    pub fn read(&self, weights: &Weights, steps: &Tensor, directions: usize) -> Result<Gaussian> {
        let states = self.gru.last_state(weights, steps)?;
        let [sequences, units] = states.dims("cpc")?;
        let states = states.reshape(&[directions, sequences / directions, units])?;
        self.gaussian.forward(weights, &states, Activation::Identity)?.reshape(&[sequences, 2 * units]).map(Gaussian)
    }
}

/// One bilinear map for each predicted step, which scores a candidate part against a context.
pub(super) struct Predictors {
    maps: Param,
    pub context: ContextSettings,
    /// The direction of each set of maps that is stacked in `maps`.
    pub directions: &'static [Direction],
}

impl Predictors {
    /// Declares the maps, for an encoder of the given shape.
    pub fn new(
        builder: &mut Builder,
        prefix: &str,
        [_, length, width]: [usize; 3],
        context: ContextSettings,
    ) -> Result<Self> {
        if length <= context.first_predicted() {
            return Err(Error::input(format!("cpc predicts some patches from others, so it needs {GRID_2} or more")));
        }
        let shape = [length - context.first_predicted(), width, context.units];
        let maps = builder.declare(&format!("{prefix}.predictors"), &shape, Role::Weight, fan_in(context.units))?;
        Ok(Self { maps, context, directions: Direction::PUBLISHED })
    }

    /// The index in the batch of the part at each of these `steps`, for each sequence of each direction in turn.
    fn parts_at(&self, parts: &Parts, steps: Range<usize>) -> Result<Vec<usize>> {
        let [_, examples, sequences, length, _] = parts.features.dims("cpc")?;
        if self.directions.contains(&Direction::Right) && sequences != length {
            return Err(Error::shape("cpc", format!("all directions need a square grid, not {sequences} x {length}")));
        }
        let mut indices = Vec::with_capacity(self.directions.len() * examples * sequences * steps.len());
        for direction in self.directions {
            for first in (0..examples).map(|example| example * sequences * length) {
                for sequence in 0..sequences {
                    indices.extend(steps.clone().map(|step| first + direction.part_at(sequence, step, length)));
                }
            }
        }
        Ok(indices)
    }

    /// The parts that the contexts are read from, `[directions * sequences, steps, width]`.
    pub fn context_parts(&self, parts: &Parts) -> Result<Tensor> {
        let [_, examples, sequences, length, width] = parts.features.dims("cpc")?;
        let sequences = examples * sequences;
        let steps = self.context.parts;
        // The parts already lie in this direction's order, and a slice's gradient needs no launch.
        if self.directions == Direction::PUBLISHED {
            return parts.features.reshape(&[sequences, length, width])?.narrow(1, 0..steps);
        }
        let indices = Vec::from_iter(self.parts_at(parts, 0..steps)?.into_iter().map(|part| Some(part as u32)));
        let rows = parts.features.reshape(&[sequences * length, width])?.embedding(&indices)?;
        rows.reshape(&[self.directions.len() * sequences, steps, width])
    }

    /// Standard normal noise for the step's contexts, in each direction in turn.
    pub fn noise(&self, step: &Step) -> Result<Tensor> {
        let sequences = step.batch.examples.len() * step.network.encoder.shape()[0];
        Tensor::normal(&step.network.gpu, step.key, &[self.directions.len() * sequences, self.context.units])
    }

    /// The cross-entropy of picking out each true part, and how many of those parts are real. The sum of the
    /// cross-entropies is the InfoNCE loss.
    pub fn nce(&self, weights: &Weights, parts: &Parts, context: &Gaussian, noise: &Tensor) -> Result<(Tensor, usize)> {
        let [_, examples, sequences, length, width] = parts.features.dims("cpc")?;
        // The order of the candidates makes no difference, so all directions share them and differ in their targets.
        let candidates = parts.features.reshape(&[examples * sequences * length, width])?;
        let scores = context.0.gaussian_draw(noise)?.bilinear_scores(&weights[self.maps], &candidates)?;
        let is_real = |part: usize| parts.real.as_ref().is_none_or(|real| real.get(part) == Some(&true));
        let predicted = self.parts_at(parts, self.context.first_predicted()..length)?;
        let targets = Vec::from_iter(predicted.into_iter().map(|part| is_real(part).then_some(part as u32)));
        Ok((scores.cross_entropy(&targets, parts.real.as_deref())?, targets.iter().flatten().count()))
    }
}
