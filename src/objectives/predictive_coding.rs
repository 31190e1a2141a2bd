//! Contrastive predictive coding without labels (van den Oord et al.). It is the unlabeled term of `cpc` and of
//! `cpc+fixmatch`, and on its own it learns features for `auto`.

use super::contrastive::{ContextModel, Predictors, Reduction};
use super::direction::Direction;
use super::{ContextSettings, Objective, Step};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::BatchSize;
use crate::nn::{Builder, Parts, Weights};

/// The layers that predict some parts from others, in one direction or in all at once.
pub(crate) struct PredictiveCoding {
    reduction: Reduction,
    context: ContextModel,
    predictors: Predictors,
    /// The shape of the reduced parts.
    parts: [usize; 3],
}

impl PredictiveCoding {
    /// Declares the layers that predict downward, for an encoder of the shape `parts`.
    pub fn new(builder: &mut Builder, parts: [usize; 3], settings: ContextSettings) -> Result<Self> {
        let reduction = Reduction::new(builder, parts, settings)?;
        let parts = settings.reduced(parts);
        let (context, predictors) = direction_layers(builder, Direction::Down.prefix(), parts, settings)?;
        Ok(Self { reduction, context, predictors, parts })
    }

    /// Also predicts an image's patches upward, to the right and to the left, or a recording's parts backward.
    pub fn in_all_directions(mut self, builder: &mut Builder) -> Result<Self> {
        let settings = self.predictors.context;
        let directions = Direction::all(self.parts);
        Direction::declare_others(directions, builder, |builder, prefix| {
            direction_layers(builder, prefix, self.parts, settings)
        })?;
        self.predictors.directions = directions;
        Ok(self)
    }

    /// Standard normal noise for the step's contexts.
    pub fn noise(&self, step: &Step) -> Result<Tensor> {
        self.predictors.noise(step)
    }

    /// The cross-entropy of each prediction, and how many of the predicted parts are not padding.
    pub fn nce(&self, weights: &Weights, parts: &Parts, noise: &Tensor) -> Result<(Tensor, usize)> {
        let Self { reduction, context, predictors, .. } = self;
        let parts = &reduction.apply(weights, parts)?;
        let context = context.read(weights, &predictors.context_parts(parts)?, predictors.directions.len())?;
        predictors.nce(weights, parts, &context, noise)
    }
}

fn direction_layers(
    builder: &mut Builder,
    prefix: &str,
    parts: [usize; 3],
    settings: ContextSettings,
) -> Result<(ContextModel, Predictors)> {
    Ok((
        ContextModel::new(builder, prefix, parts[2], settings.units)?,
        Predictors::new(builder, prefix, parts, settings)?,
    ))
}

/// The contrastive loss alone, on this many examples in a step.
pub(crate) struct SelfSupervised {
    pub coding: PredictiveCoding,
    pub batch: usize,
}

impl Objective for SelfSupervised {
    fn batch_size(&self) -> BatchSize {
        BatchSize { labeled: 0, unlabeled: self.batch }
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let (nce, _) = self.coding.nce(step.weights, &step.parts()?, &self.coding.noise(step)?)?;
        nce.sum()?.scale(1.0 / step.batch.examples.len() as f32)
    }
}
