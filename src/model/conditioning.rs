//! What training asks of a runner whose head is a Gaussian process.

use std::any::Any;

use super::heads::ConditionedGp;
use super::runner::Runner;
use crate::data::Examples;
use crate::nn::{Augmentation, Weights};
use crate::objectives::{Jitter, Targets};
use crate::{Error, Result};

impl Runner {
    fn gp(&mut self) -> Option<(&mut ConditionedGp, &Weights)> {
        Some(((&mut *self.head as &mut dyn Any).downcast_mut()?, self.parameters.weights()))
    }

    /// Conditions a GP on some `labels`, which are positions among the `labeled` examples. Other heads are left
    /// unchanged.
    pub fn condition(
        &mut self,
        examples: &Examples,
        labeled: &[usize],
        targets: &Targets<f32>,
        labels: &[usize],
    ) -> Result<()> {
        if self.gp().is_none() {
            return Ok(());
        }
        let [targets, mask] = targets.tensors(&self.network.gpu, labels)?;
        let features = self.features(examples, &Vec::from_iter(labels.iter().map(|&label| labeled[label])))?;
        self.gp().map_or(Ok(()), |(gp, weights)| gp.condition(weights, features, targets, &mask))
    }

    /// Like [`Self::condition`] for a single GP, with the examples of `points` as inducing points. `targets` covers all
    /// labels.
    pub fn condition_through(
        &mut self,
        examples: &Examples,
        points: &[usize],
        (labeled, targets): (&[usize], &Targets<f32>),
        labels: &[usize],
        keep_going: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let Self { network, head, parameters, .. } = self;
        let Some(gp) = (&mut **head as &mut dyn Any).downcast_mut::<ConditionedGp>() else { return Ok(()) };
        let features = |chosen: &[usize]| network.features(parameters.weights(), examples, chosen, Augmentation::NONE);
        let chunk = |labels: &[usize]| {
            keep_going()?;
            let chosen = Vec::from_iter(labels.iter().map(|&label| labeled[label]));
            let [values, _] = targets.tensors(&network.gpu, labels)?;
            Ok([features(&chosen)?, values.reshape(&[labels.len(), targets.outputs])?])
        };
        let chunks = labels.chunks(network.chunk_len(points.len(), 1)).map(chunk);
        gp.condition_through(parameters.weights(), features(points)?, chunks)
    }

    /// A single GP's prior covariances among the `chosen` examples, with its noise on the diagonal.
    pub fn prior(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<f32>> {
        let gp = (&*self.head as &dyn Any).downcast_ref::<ConditionedGp>();
        let kernel = &gp.ok_or_else(|| Error::input("only a Gaussian process has a prior"))?.kernel;
        let features = &self.features(examples, chosen)?;
        let mut covariances = kernel.covariance(self.parameters.weights(), features, features)?.to_vec()?;
        let noise = kernel.noise(self.parameters.weights(), Jitter::default().0)?.to_vec()?[0];
        covariances.iter_mut().step_by(chosen.len() + 1).for_each(|variance| *variance += noise);
        Ok(covariances)
    }
}
