//! The losses, one per file. An objective says what batch it needs, owns its parameters, calls the network, and
//! returns a loss; the one loop in [`crate::train`] does the rest.

mod bsvm;
mod ccpc;
mod classifier;
mod contrastive;
mod cpc;
mod cpc_fixmatch;
mod direction;
mod fixmatch;
mod gaussian_process;
mod head;
mod mean_teacher;
mod predictive_coding;
mod separate_gps;
mod squared_error;
mod supervised;

#[doc(hidden)]
pub use bsvm::Bsvm;
#[doc(hidden)]
pub use ccpc::{Ccpc, CcpcDraws};
pub use classifier::{ClassifierSettings, CustomObjective, LinearClassifier};
#[doc(hidden)]
pub use contrastive::ContextSettings;
#[doc(hidden)]
pub use cpc::Cpc;
#[doc(hidden)]
pub use cpc_fixmatch::CpcFixMatch;
#[doc(hidden)]
pub use fixmatch::FixMatch;
#[doc(hidden)]
pub use gaussian_process::{GaussianProcess, Jitter};
pub use head::Head;
#[doc(hidden)]
pub use mean_teacher::MeanTeacher;
pub(crate) use predictive_coding::{PredictiveCoding, SelfSupervised};
pub(crate) use separate_gps::SeparateGps;
#[doc(hidden)]
pub use squared_error::SquaredError;
#[doc(hidden)]
pub use supervised::Supervised;

use std::rc::Rc;

use crate::autograd::{Faults, Tensor};
use crate::data::{Batch, BatchSize, Examples};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Augment, Augmentation, Network, Parameters, Parts, Weights};
use crate::{Error, Key, Result};

/// A loss to train on.
pub trait Objective {
    /// How many labeled and unlabeled examples it needs in each step.
    fn batch_size(&self) -> BatchSize;

    /// The loss, a scalar. When several members train side by side, it is the sum of their losses. It must not read
    /// anything back from the device.
    fn loss(&self, step: &Step) -> Result<Tensor>;

    /// Called after each update, for example to keep a moving average. It must not read anything back from the device.
    fn after_step(&mut self, _parameters: &Parameters) -> Result<()> {
        Ok(())
    }

    /// Called after a Cholesky factorisation has failed. If this succeeds, the loop repeats the step.
    fn stabilise(&mut self) -> Result<()> {
        Err(Error::NotPositiveDefinite)
    }

    /// What a checkpoint must hold besides the parameters: whatever `after_step` and `stabilise` change.
    fn state(&self) -> Result<Arrays> {
        Ok(Arrays::new())
    }

    /// Restores what [`state`](Self::state) returned.
    fn restore(&mut self, _state: &Arrays, _parameters: &Parameters) -> Result<()> {
        Ok(())
    }
}

/// What the loop gives an objective in one step.
#[non_exhaustive]
pub struct Step<'a> {
    /// The network being trained.
    pub network: &'a Network,
    /// All parameters, watched on this step's tape.
    pub weights: &'a Weights,
    /// All examples.
    pub examples: &'a Examples,
    /// This step's examples.
    pub batch: &'a Batch,
    /// The augmentation that the user asked for, with this step's random draws.
    pub augmentation: Augmentation,
    /// The source of this step's other random numbers.
    pub key: Key,
    /// How much of the stage is done, from 0 to 1.
    pub share: f32,
    /// The flags that an op sets if it fails on the device.
    pub faults: &'a Faults,
}

impl Step<'_> {
    /// The features of each part of the batch's examples.
    pub fn parts(&self) -> Result<Parts> {
        self.network.parts(self.weights, self.examples, &self.batch.examples, self.augmentation)
    }

    /// Encodes the batch's unlabeled examples again, with the given weights and a separately drawn augmentation that is
    /// at most weak. A teacher's targets and pseudo-labels come from this pass.
    pub fn second_look(&self, weights: &Weights) -> Result<Parts> {
        let strength = self.augmentation.strength.min(Augment::Weak);
        let views = Augmentation { strength, key: self.augmentation.key.named("second look"), ..self.augmentation };
        self.network.parts(weights, self.examples, &self.batch.examples[self.batch.labeled.len()..], views)
    }

    /// The batch's feature vectors, `[members, examples, width]`.
    pub fn features(&self) -> Result<Tensor> {
        self.network.pooling.apply(&self.parts()?)
    }
}

/// What to predict for each labeled example, and which of them each member may learn from.
#[derive(Clone, Debug)]
pub struct Targets<T> {
    /// `outputs` values for each labeled example in turn. Where the members learn different values, each has its own,
    /// one member after another.
    pub values: Rc<[T]>,
    /// For each member and labeled example, false if that member holds the example out.
    pub used: Vec<Vec<bool>>,
    /// Values per example.
    pub outputs: usize,
}

impl<T: Copy> Targets<T> {
    /// Targets for a single member that learns from every example.
    pub fn single(values: impl Into<Rc<[T]>>, outputs: usize) -> Self {
        let values = values.into();
        Self { used: vec![vec![true; values.len() / outputs.max(1)]], values, outputs }
    }

    /// Each member's values of the labeled examples at `places`: `[members, places, outputs]`.
    fn values_at(&self, places: &[usize]) -> Vec<T> {
        let len = self.used.first().map_or(0, Vec::len) * self.outputs;
        let members = self.values.chunks(len.max(1)).cycle().take(self.used.len());
        let own =
            members.flat_map(|values| places.iter().map(|&place| &values[place * self.outputs..][..self.outputs]));
        own.flatten().copied().collect()
    }

    /// Whether each member learns from each of the labeled examples at `places`: `[members, places]`.
    fn used_at(&self, places: &[usize]) -> Vec<bool> {
        self.used.iter().flat_map(|used| places.iter().map(|&place| used[place])).collect()
    }

    /// How many of `places` each member uses, and at least 1.
    fn used_counts(&self, places: &[usize]) -> Vec<usize> {
        self.used.iter().map(|used| places.iter().filter(|&&place| used[place]).count().max(1)).collect()
    }

    /// A weight for each member and labeled example of the batch, `[members, labeled]`. The weighted sum of the losses,
    /// once averaged over the ranks, is each member's mean loss over the examples that it learns from.
    fn mean_weights(&self, gpu: &Gpu, Batch { labeled: places, labeled_of_all, .. }: &Batch) -> Result<Tensor> {
        let counts = self.used_counts(labeled_of_all);
        let ranks = labeled_of_all.len() / places.len().max(1);
        let weight = |(i, used): (usize, bool)| f32::from(used) * ranks as f32 / counts[i / places.len()] as f32;
        let weights = self.used_at(places).into_iter().enumerate().map(weight);
        Tensor::new(gpu, &weights.collect::<Vec<_>>(), &[self.used.len(), places.len()])
    }
}

impl Targets<f32> {
    /// The values `[members, places, outputs]` and the mask `[members, places]` of some labeled examples.
    pub(crate) fn tensors(&self, gpu: &Gpu, places: &[usize]) -> Result<[Tensor; 2]> {
        let shape = [self.used.len(), places.len(), self.outputs];
        let mask: Vec<_> = self.used_at(places).into_iter().map(f32::from).collect();
        Ok([Tensor::new(gpu, &self.values_at(places), &shape)?, Tensor::new(gpu, &mask, &shape[..2])?])
    }
}

/// The name of the linear layer that a saved model predicts with.
pub(crate) const HEAD: &str = "head";

pub(crate) use direction::Direction;
