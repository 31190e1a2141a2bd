//! The GP objective for members that each read only their own labels.
//!
//! Members that share a batch pay for the labels that they hold out, and a GP's cost is cubic in its batch. Here each member
//! gets a batch of its own.

use rand::seq::IndexedRandom;

use super::{GaussianProcess, Objective, Step};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::BatchSize;
use crate::nn::{Arrays, Parameters};

pub(crate) struct SeparateGps {
    /// It must have no unlabeled examples in its batch.
    pub gp: GaussianProcess,
    /// `[labels, width]`. No network changes them.
    pub features: Vec<f32>,
}

impl Objective for SeparateGps {
    fn batch_size(&self) -> BatchSize {
        BatchSize { labeled: 0, unlabeled: 0 }
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let targets = &self.gp.targets;
        let labels = targets.used[0].len();
        let width = self.features.len() / labels;
        let own_labels = |used: &Vec<bool>| Vec::from_iter((0..labels).filter(|&label| used[label]));
        let own_labels = Vec::from_iter(targets.used.iter().map(own_labels));
        let counts = Vec::from_iter(own_labels.iter().map(|own| own.len().max(1)));
        let len = counts.iter().copied().max().unwrap_or(1).min(self.gp.batch.labeled);

        let mut features = Vec::new();
        let mut values = Vec::new();
        let mut mask = Vec::new();
        let of_members = targets.values.chunks(labels * targets.outputs).cycle();
        for (member, (own, own_values)) in own_labels.iter().zip(of_members).enumerate() {
            for &label in own.sample(&mut step.key.at(member).rng(), len) {
                features.extend(&self.features[label * width..][..width]);
                values.extend(&own_values[label * targets.outputs..][..targets.outputs]);
                mask.push(1.0);
            }
            mask.resize((member + 1) * len, 0.0);
            features.resize(mask.len() * width, 0.0);
            values.resize(mask.len() * targets.outputs, 0.0);
        }
        let gpu = &step.network.gpu;
        let members = counts.len();
        let features = Tensor::new(gpu, &features, &[members, len, width])?;
        let values = Tensor::new(gpu, &values, &[members, len, targets.outputs])?;

        self.gp.loss_with_prior(step, &features, [values, Tensor::new(gpu, &mask, &[members, len])?], &counts)
    }

    fn stabilise(&mut self) -> Result<()> {
        self.gp.stabilise()
    }

    fn state(&self) -> Result<Arrays> {
        self.gp.state()
    }

    fn restore(&mut self, state: &Arrays, parameters: &Parameters) -> Result<()> {
        self.gp.restore(state, parameters)
    }
}
