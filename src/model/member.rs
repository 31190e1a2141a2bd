//! One member of a model, and running members on the device.

use serde::{Deserialize, Serialize};

use crate::autograd::{Activation, Faults, GpData, GpPosterior, Tensor};
use crate::data::Examples;
use crate::gpu::Gpu;
use crate::nn::{
    Array, Arrays, Augmentation, Builder, GpHead, GpKernel, Inputs, Linear, Network, NetworkSpec, Parameters,
    Preprocessing,
};
use crate::objectives::{HEAD, Jitter, Targets};
use crate::{Error, Result};

/// A GP's labeled points, stored beside its parameters.
const GP_FEATURES: &str = "gp.features";
const GP_TARGETS: &str = "gp.targets";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HeadSpec {
    Linear,
    Gp(GpKernel),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub network: NetworkSpec,
    pub head: HeadSpec,
    /// One for a number, and one per class otherwise.
    pub outputs: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredMember")]
pub(crate) struct Member {
    pub weight: f64,
    #[serde(flatten)]
    pub architecture: Architecture,
    #[serde(skip)]
    pub arrays: Arrays,
}

/// A member's fields as they are stored. To read them through `flatten`, serde would first copy a whole vocabulary.
#[derive(Deserialize)]
struct StoredMember {
    weight: f64,
    network: NetworkSpec,
    head: HeadSpec,
    outputs: usize,
}

impl From<StoredMember> for Member {
    fn from(StoredMember { weight, network, head, outputs }: StoredMember) -> Self {
        Self { weight, architecture: Architecture { network, head, outputs }, arrays: Arrays::new() }
    }
}

impl Member {
    /// Whether it reads the features of the model's trunk, and not the examples themselves.
    pub fn reads_trunk(&self) -> bool {
        matches!(self.architecture.network.preprocessing, Preprocessing::Features { .. })
    }
}

/// What a member says about some examples, before calibration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outputs {
    /// `[examples, outputs]`.
    pub values: Vec<f64>,
    /// One per example, noise included; 0 from a linear head.
    pub variances: Vec<f64>,
}

impl Outputs {
    pub fn zeros(examples: usize, outputs: usize) -> Self {
        Self { values: vec![0.0; examples * outputs], variances: vec![0.0; examples] }
    }

    pub fn of(&self, example: usize) -> &[f64] {
        let outputs = self.values.len() / self.variances.len();
        &self.values[example * outputs..][..outputs]
    }

    pub fn set(&mut self, example: usize, source: &Self, index: usize) {
        let values = source.of(index);
        self.values[example * values.len()..][..values.len()].copy_from_slice(values);
        self.variances[example] = source.variances[index];
    }

    pub fn add(&mut self, other: &Self, weight: f64) {
        let pairs = self.values.iter_mut().zip(&other.values).chain(self.variances.iter_mut().zip(&other.variances));
        pairs.for_each(|(sum, value)| *sum += weight * value);
    }
}

enum Head {
    Linear(Linear),
    Gp(GpHead),
}

/// A GP's labeled points, factored.
struct Conditioned {
    features: Tensor,
    targets: Tensor,
    noise: Tensor,
    posterior: GpPosterior,
}

/// Members of one architecture, side by side on the device.
pub(crate) struct Runner {
    network: Network,
    head: Head,
    parameters: Parameters,
    members: usize,
    conditioned: Option<Conditioned>,
}

impl Runner {
    /// Takes from `arrays` what prediction needs, including a GP's labeled points if they are there.
    pub fn new(gpu: &Gpu, architecture: &Architecture, members: usize, arrays: &Arrays) -> Result<Self> {
        let mut builder = Builder::stored(members, arrays);
        let network = architecture.network.build(gpu, &mut builder)?;
        let head = match architecture.head {
            HeadSpec::Linear => Head::Linear(Linear::new(&mut builder, HEAD, network.width(), architecture.outputs)?),
            HeadSpec::Gp(kernel) => Head::Gp(GpHead::new(&mut builder, kernel, network.width())?),
        };
        let mut runner = Self { network, head, parameters: builder.build(gpu)?, members, conditioned: None };
        if let Some((features, targets)) = arrays.get(GP_FEATURES).zip(arrays.get(GP_TARGETS)) {
            let targets = targets.upload(gpu)?;
            let mask = Tensor::full(gpu, 1.0, &targets.dims::<3>("gp")?[..2])?;
            runner.factor(features.upload(gpu)?, targets, &mask)?;
        }
        Ok(runner)
    }

    /// Gives a GP its labeled points: those at `places` among the `labeled` examples. A linear head needs none.
    pub fn condition(
        &mut self,
        examples: &Examples,
        labeled: &[usize],
        targets: &Targets<f32>,
        places: &[usize],
    ) -> Result<()> {
        if let Head::Linear(_) = self.head {
            return Ok(());
        }
        let chosen: Vec<_> = places.iter().map(|&place| labeled[place]).collect();
        let [targets, mask] = targets.tensors(&self.network.gpu, places)?;
        self.factor(self.features(examples, &chosen)?, targets, &mask)
    }

    /// What a saved member holds: no more than prediction needs.
    pub fn arrays(&self) -> Result<Arrays> {
        let mut arrays = self.parameters.download()?;
        if let Some(Conditioned { features, targets, .. }) = &self.conditioned {
            arrays.insert(GP_FEATURES.into(), Array::download(features)?);
            arrays.insert(GP_TARGETS.into(), Array::download(targets)?);
        }
        Ok(arrays)
    }

    /// Each member's outputs for the `chosen` examples.
    ///
    /// They go in chunks of one fixed size, the last one padded. The order of a sum depends on the shapes, so this
    /// is what gives an example the same bits alone and in any company.
    pub fn outputs(&self, examples: &Examples, chosen: &[usize], chunk_len: usize) -> Result<Vec<Outputs>> {
        let mut all = vec![Outputs::default(); self.members];
        for chunk in chosen.chunks(chunk_len) {
            let features = self.network.padded_features(self.parameters.weights(), examples, chunk, chunk_len)?;
            self.append_outputs(&features, chunk.len(), &mut all)?;
        }
        Ok(all)
    }

    /// The same for a single member, and `count` rows that its [`Scaling`](crate::data::Scaling) has been applied to.
    pub fn outputs_of_scaled(&self, inputs: &[f32], count: usize) -> Result<Outputs> {
        let (width, chunk_len) = (inputs.len() / count, self.chunk_len());
        let mut all = [Outputs::default()];
        for first in (0..count).step_by(chunk_len) {
            let real = chunk_len.min(count - first);
            let mut chunk = inputs[first * width..][..real * width].to_vec();
            chunk.resize(chunk_len * width, 0.0);
            let inputs = Inputs::Values(Tensor::new(&self.network.gpu, &chunk, &[chunk_len, width])?);
            let parts = self.network.encoder.encode(self.parameters.weights(), &inputs)?;
            self.append_outputs(&self.network.pooling.apply(&parts)?, real, &mut all)?;
        }
        let [outputs] = all;
        Ok(outputs)
    }

    /// Adds what each member says about the first `count` of some examples.
    fn append_outputs(&self, features: &Tensor, count: usize, all: &mut [Outputs]) -> Result<()> {
        let [values, variances] = self.head_outputs(features)?;
        let (outputs, chunk_len) = (values.len() / variances.len(), variances.len() / all.len());
        for (member, own) in all.iter_mut().enumerate() {
            own.values.extend(&values[member * chunk_len * outputs..][..count * outputs]);
            own.variances.extend(&variances[member * chunk_len..][..count]);
        }
        Ok(())
    }

    /// Puts a single member's outputs for some `places` among the `labeled` examples at those places of `all`.
    pub fn predict_into(
        &self,
        all: &mut Outputs,
        examples: &Examples,
        labeled: &[usize],
        places: &[usize],
    ) -> Result<()> {
        let chosen: Vec<_> = places.iter().map(|&place| labeled[place]).collect();
        let outputs = &self.outputs(examples, &chosen, self.chunk_len().min(places.len().max(1)))?[0];
        places.iter().enumerate().for_each(|(index, &place)| all.set(place, outputs, index));
        Ok(())
    }

    pub fn has_large_factor(&self) -> bool {
        self.points() > 1000
    }

    fn points(&self) -> usize {
        self.conditioned.as_ref().map_or(0, |conditioned| conditioned.features.shape()[1])
    }

    /// As many examples as keep the activations small.
    pub fn chunk_len(&self) -> usize {
        self.network.chunk_len(self.points(), self.members)
    }

    pub fn width(&self) -> usize {
        self.network.width()
    }

    pub fn embedding(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        let features = self.features(examples, chosen)?;
        if let Head::Gp(head) = &self.head { head.scaled(self.parameters.weights(), &features) } else { Ok(features) }
    }

    fn features(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        self.network.features(self.parameters.weights(), examples, chosen, Augmentation::NONE)
    }

    fn factor(&mut self, features: Tensor, targets: Tensor, mask: &Tensor) -> Result<()> {
        let (Head::Gp(head), weights) = (&self.head, self.parameters.weights()) else { return Ok(()) };
        let covariance = &head.covariance(weights, &features, &features)?;
        let mut jitter = Jitter::default();
        loop {
            let (noise, faults) = (head.noise(weights, jitter.0)?, Faults::new(features.gpu())?);
            let posterior = GpData { covariance, noise: &noise, targets: &targets, mask }.posterior(&faults)?;
            if faults.read()?.is_none() {
                self.conditioned = Some(Conditioned { features, targets, noise, posterior });
                return Ok(());
            }
            jitter.raise()?;
        }
    }

    fn head_outputs(&self, features: &Tensor) -> Result<[Vec<f64>; 2]> {
        let read = |tensor: Tensor| Ok::<Vec<_>, Error>(tensor.to_vec()?.into_iter().map(f64::from).collect());
        let weights = self.parameters.weights();
        match (&self.head, &self.conditioned) {
            (Head::Linear(head), _) => {
                let [members, examples, _] = features.dims("head")?;
                Ok([read(head.forward(weights, features, Activation::Identity)?)?, vec![0.0; members * examples]])
            }
            (Head::Gp(head), Some(Conditioned { features: points, noise, posterior, .. })) => {
                let [mean, explained] = posterior.predict(&head.covariance(weights, points, features)?)?;
                // Rounding can take the latent variance a little below 0.
                let variance = head.variance(weights, features)?.sub(&explained)?.relu()?.add(noise)?;
                Ok([read(mean)?, read(variance)?])
            }
            (Head::Gp(_), None) => Err(Error::input("the model's Gaussian process has no labeled points")),
        }
    }
}
