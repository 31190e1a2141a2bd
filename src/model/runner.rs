//! Running members on the device.

use super::inducing::Inducing;
use super::{Architecture, HeadSpec, Outputs, TreeHead};
use crate::autograd::{Activation, Faults, GpData, GpPosterior, Tensor};
use crate::data::Examples;
use crate::gpu::Gpu;
use crate::nn::{Array, Arrays, Augmentation, Builder, EncoderSpec, GpHead, Inputs, Linear, Network, Parameters};
use crate::objectives::{HEAD, Jitter, Targets};
use crate::{Error, Result};

/// A GP's labeled points, stored beside its parameters.
const GP_FEATURES: &str = "gp.features";
const GP_TARGETS: &str = "gp.targets";

enum Head {
    Linear(Linear),
    Gp(GpHead),
    Trees(TreeHead),
}

/// A GP's labeled points, factored.
enum Conditioned {
    Exact { features: Tensor, targets: Tensor, noise: Tensor, posterior: Box<GpPosterior> },
    Inducing(Box<Inducing>),
}

/// Members of one architecture, side by side on the device.
pub(crate) struct Runner {
    network: Network,
    head: Head,
    parameters: Parameters,
    members: usize,
    /// Whether the network has no layers, so that the head reads the inputs themselves.
    reads_inputs: bool,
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
            HeadSpec::Trees(kind) => {
                let trees = TreeHead::stored(kind, arrays, network.width(), architecture.outputs);
                Head::Trees(trees.ok_or_else(|| Error::input("the model's trees are damaged; train it again"))?)
            }
        };
        let reads_inputs = matches!(&architecture.network.encoder, EncoderSpec::Mlp { widths } if widths.is_empty());
        let mut runner =
            Self { network, head, parameters: builder.build(gpu)?, members, reads_inputs, conditioned: None };
        if let Some((features, targets)) = arrays.get(GP_FEATURES).zip(arrays.get(GP_TARGETS)) {
            let targets = targets.upload(gpu)?;
            let mask = Tensor::full(gpu, 1.0, &targets.dims::<3>("gp")?[..2])?;
            runner.factor(features.upload(gpu)?, targets, &mask)?;
        } else if let Head::Gp(head) = &runner.head {
            let inducing = Inducing::stored((head, runner.parameters.weights()), gpu, arrays)?;
            runner.conditioned = inducing.map(|it| Conditioned::Inducing(it.into()));
        }
        Ok(runner)
    }

    /// Gives a GP its labeled points: some `labels`, which are positions among the `labeled` examples.
    /// Other heads need none.
    pub fn condition(
        &mut self,
        examples: &Examples,
        labeled: &[usize],
        targets: &Targets<f32>,
        labels: &[usize],
    ) -> Result<()> {
        if let Head::Linear(_) | Head::Trees(_) = self.head {
            return Ok(());
        }
        let chosen: Vec<_> = labels.iter().map(|&label| labeled[label]).collect();
        let [targets, mask] = targets.tensors(&self.network.gpu, labels)?;
        self.factor(self.features(examples, &chosen)?, targets, &mask)
    }

    /// The same for a single GP, through inducing points at the examples of `points`. `targets` are those of all labels.
    pub fn condition_through(
        &mut self,
        examples: &Examples,
        points: &[usize],
        (labeled, targets): (&[usize], &Targets<f32>),
        labels: &[usize],
        keep_going: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let Head::Gp(head) = &self.head else { return Ok(()) };
        let chunk = |labels: &[usize]| {
            keep_going()?;
            let chosen = Vec::from_iter(labels.iter().map(|&label| labeled[label]));
            let [values, _] = targets.tensors(&self.network.gpu, labels)?;
            Ok([self.features(examples, &chosen)?, values.reshape(&[labels.len(), targets.outputs])?])
        };
        let chunks = labels.chunks(self.network.chunk_len(points.len(), 1)).map(chunk);
        let inducing = Inducing::fit((head, self.parameters.weights()), self.features(examples, points)?, chunks)?;
        self.conditioned = Some(Conditioned::Inducing(inducing.into()));
        Ok(())
    }

    /// A single GP's prior covariances among the `chosen` examples, with its noise on the diagonal.
    pub fn prior(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<f32>> {
        let Head::Gp(head) = &self.head else { return Err(Error::input("only a Gaussian process has a prior")) };
        let (weights, features) = (self.parameters.weights(), &self.features(examples, chosen)?);
        let mut covariances = head.covariance(weights, features, features)?.to_vec()?;
        let noise = head.noise(weights, Jitter::default().0)?.to_vec()?[0];
        covariances.iter_mut().step_by(chosen.len() + 1).for_each(|variance| *variance += noise);
        Ok(covariances)
    }

    /// The arrays to save, which are those that prediction needs.
    pub fn arrays(&self) -> Result<Arrays> {
        let mut arrays = self.parameters.download()?;
        match &self.conditioned {
            Some(Conditioned::Exact { features, targets, .. }) => {
                arrays.insert(GP_FEATURES.into(), Array::download(features)?);
                arrays.insert(GP_TARGETS.into(), Array::download(targets)?);
            }
            Some(Conditioned::Inducing(inducing)) => arrays.extend(inducing.arrays()?),
            None => {}
        }
        Ok(arrays)
    }

    /// Each member's outputs for the `chosen` examples.
    ///
    /// They go in chunks of one fixed size, with the last one padded. The order of a sum depends on the shapes, so this
    /// keeps an example's outputs from depending on the rest of its batch.
    pub fn outputs(&self, examples: &Examples, chosen: &[usize], chunk_len: usize) -> Result<Vec<Outputs>> {
        self.outputs_and_features(examples, chosen, chunk_len, None)
    }

    /// The same. For a single member, it also adds the features that its head saw of each example to `seen`.
    pub fn outputs_and_features(
        &self,
        examples: &Examples,
        chosen: &[usize],
        chunk_len: usize,
        mut seen: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Vec<Outputs>> {
        let mut all = vec![Outputs::default(); self.members];
        let chunk_len = self.network.padded_len(chunk_len, chosen.len());
        for chunk in chosen.chunks(chunk_len) {
            let features = self.network.padded_features(self.parameters.weights(), examples, chunk, chunk_len)?;
            self.append_outputs(&features, chunk.len(), &mut all)?;
            if let Some(seen) = &mut seen {
                seen.extend(features.to_vec()?.chunks(self.width().max(1)).take(chunk.len()).map(Vec::from));
            }
        }
        Ok(all)
    }

    /// The same for a single member, and `count` rows that its [`Scaling`](crate::data::Scaling) has been applied to.
    pub fn outputs_of_scaled(&self, inputs: &[f32], count: usize) -> Result<Outputs> {
        let (width, chunk_len) = (inputs.len() / count, self.network.padded_len(self.chunk_len(), count));
        if let Head::Trees(trees) = &self.head
            && self.reads_inputs
        {
            return Ok(trees.outputs(inputs));
        }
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

    /// Each member's outputs for some `labels`, which are positions among the `labeled` examples.
    pub fn outputs_of_labels(&self, examples: &Examples, labeled: &[usize], labels: &[usize]) -> Result<Vec<Outputs>> {
        let chosen = Vec::from_iter(labels.iter().map(|&label| labeled[label]));
        self.outputs(examples, &chosen, self.chunk_len().min(labels.len().max(1)))
    }

    /// The same for a single member, written to those positions of `all`.
    pub fn predict_into(
        &self,
        all: &mut Outputs,
        examples: &Examples,
        labeled: &[usize],
        labels: &[usize],
    ) -> Result<()> {
        let outputs = &self.outputs_of_labels(examples, labeled, labels)?[0];
        labels
            .iter()
            .enumerate()
            .for_each(|(index, &label)| all.set(label, outputs.of(index), outputs.variances[index]));
        Ok(())
    }

    pub fn has_large_factor(&self) -> bool {
        self.points() > 1000
    }

    fn points(&self) -> usize {
        match &self.conditioned {
            Some(Conditioned::Exact { features, .. }) => features.shape()[1],
            Some(Conditioned::Inducing(inducing)) => inducing.points.shape()[1],
            None => 0,
        }
    }

    /// How many examples to run at once, so that the activations stay small.
    pub fn chunk_len(&self) -> usize {
        self.network.chunk_len(self.points(), self.members)
    }

    pub fn width(&self) -> usize {
        self.network.width()
    }

    /// What the head sees of the `chosen` examples. For a GP, that is the features divided by its length scales.
    pub fn embedding(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        let features = self.features(examples, chosen)?;
        if let Head::Gp(head) = &self.head { head.scaled(self.parameters.weights(), &features) } else { Ok(features) }
    }

    fn features(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        self.network.features(self.parameters.weights(), examples, chosen, Augmentation::NONE)
    }

    /// Factors a GP's covariance matrix, with more jitter each time that fails.
    fn factor(&mut self, features: Tensor, targets: Tensor, mask: &Tensor) -> Result<()> {
        let (Head::Gp(head), weights) = (&self.head, self.parameters.weights()) else { return Ok(()) };
        let covariance = &head.covariance(weights, &features, &features)?;
        let mut jitter = Jitter::default();
        loop {
            let (noise, faults) = (head.noise(weights, jitter.0)?, Faults::new(features.gpu())?);
            let posterior = GpData { covariance, noise: &noise, targets: &targets, mask }.posterior(&faults)?;
            if faults.read()?.is_none() {
                self.conditioned = Some(Conditioned::Exact { features, targets, noise, posterior: posterior.into() });
                return Ok(());
            }
            jitter.raise()?;
        }
    }

    /// The values and the variances of all members.
    fn head_outputs(&self, features: &Tensor) -> Result<[Vec<f64>; 2]> {
        let read = |tensor: Tensor| Ok::<Vec<_>, Error>(tensor.to_vec()?.into_iter().map(f64::from).collect());
        let weights = self.parameters.weights();
        match (&self.head, &self.conditioned) {
            (Head::Linear(head), _) => {
                let [members, examples, _] = features.dims("head")?;
                Ok([read(head.forward(weights, features, Activation::Identity)?)?, vec![0.0; members * examples]])
            }
            (Head::Gp(head), Some(Conditioned::Exact { features: points, noise, posterior, .. })) => {
                let [mean, explained] = posterior.predict(&head.covariance(weights, points, features)?)?;
                // Rounding can take the latent variance a little below 0.
                let variance = head.variance(weights, features)?.sub(&explained)?.relu()?.add(noise)?;
                Ok([read(mean)?, read(variance)?])
            }
            (Head::Gp(head), Some(Conditioned::Inducing(inducing))) => {
                let [mean, variance] = inducing.predict((head, weights), features)?;
                Ok([read(mean)?, read(variance)?])
            }
            (Head::Trees(trees), _) => {
                let Outputs { values, variances } = trees.outputs(&features.to_vec()?);
                Ok([values, variances])
            }
            (Head::Gp(_), None) => Err(Error::input("the model's Gaussian process has no labeled points")),
        }
    }
}
