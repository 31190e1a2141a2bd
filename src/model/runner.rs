//! Running members on the device.

use std::any::Any;

use super::heads::{PredictionHead, TreeHead};
use super::{Architecture, Outputs};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::Examples;
use crate::gpu::Gpu;
use crate::nn::{Arrays, Augmentation, Builder, EncoderSpec, Inputs, Network, Parameters};

/// Members of one architecture, side by side on the device.
pub(crate) struct Runner {
    pub(super) network: Network,
    pub(super) head: Box<dyn PredictionHead>,
    pub(super) parameters: Parameters,
    members: usize,
    /// Whether the network has no layers, so that the head reads the inputs themselves.
    reads_inputs: bool,
}

impl Runner {
    /// Takes from `arrays` what prediction needs, including a GP's labeled points if they are there.
    pub fn new(gpu: &Gpu, architecture: &Architecture, members: usize, arrays: &Arrays) -> Result<Self> {
        let mut builder = Builder::stored(members, arrays);
        let network = architecture.network.build(gpu, &mut builder)?;
        let mut head = architecture.head.build(&mut builder, arrays, network.width(), architecture.outputs)?;
        let parameters = builder.build(gpu)?;
        head.restore(gpu, parameters.weights(), arrays)?;
        let reads_inputs = matches!(&architecture.network.encoder, EncoderSpec::Mlp { widths } if widths.is_empty());
        Ok(Self { network, head, parameters, members, reads_inputs })
    }

    /// The arrays to save, which are those that prediction needs.
    pub fn arrays(&self) -> Result<Arrays> {
        let mut arrays = self.parameters.download()?;
        arrays.extend(self.head.state()?);
        Ok(arrays)
    }

    /// Each member's outputs for the `chosen` examples.
    ///
    /// The examples go in chunks of one fixed size, and the last chunk is padded. The order of a sum depends on the
    /// shapes, so this keeps an example's outputs from depending on the rest of its batch.
    pub fn outputs(&self, examples: &Examples, chosen: &[usize], chunk_len: usize) -> Result<Vec<Outputs>> {
        self.outputs_and_features(examples, chosen, chunk_len, None)
    }

    /// Like [`Self::outputs`]. For a single member, it also appends to `seen` the features that the head saw of each
    /// example.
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

    /// Its trees, if they read the inputs themselves, and so need no device.
    pub fn trees_on_host(&self) -> Option<&TreeHead> {
        (&*self.head as &dyn Any).downcast_ref().filter(|_| self.reads_inputs)
    }

    /// A single member's outputs for `count` rows that its [`Scaling`](crate::data::Scaling) has already been applied
    /// to.
    pub fn outputs_of_scaled(&self, inputs: &[f32], count: usize) -> Result<Outputs> {
        let width = inputs.len() / count;
        let chunk_len = self.network.padded_len(self.chunk_len(), count);
        let mut outputs = Outputs::default();
        for first in (0..count).step_by(chunk_len) {
            let real = chunk_len.min(count - first);
            let mut chunk = inputs[first * width..][..real * width].to_vec();
            chunk.resize(chunk_len * width, 0.0);
            let inputs = Inputs::Values(Tensor::new(&self.network.gpu, &chunk, &[chunk_len, width])?);
            let parts = self.network.encoder.encode(self.parameters.weights(), &inputs)?;
            self.append_outputs(&self.network.pooling.apply(&parts)?, real, std::slice::from_mut(&mut outputs))?;
        }
        Ok(outputs)
    }

    /// Appends to `all` each member's outputs for the first `count` examples. The other examples are padding.
    fn append_outputs(&self, features: &Tensor, count: usize, all: &mut [Outputs]) -> Result<()> {
        let Outputs { values, variances } = self.head.outputs(self.parameters.weights(), features)?;
        let outputs = values.len() / variances.len();
        let chunk_len = variances.len() / all.len();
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

    /// Like [`Self::outputs_of_labels`] for a single member, but writes the outputs to the `labels` positions of `all`.
    pub fn predict_into(
        &self,
        all: &mut Outputs,
        examples: &Examples,
        labeled: &[usize],
        labels: &[usize],
    ) -> Result<()> {
        let outputs = &self.outputs_of_labels(examples, labeled, labels)?[0];
        for (index, &label) in labels.iter().enumerate() {
            all.set(label, outputs.of(index), outputs.variances[index]);
        }
        Ok(())
    }

    pub fn has_large_factor(&self) -> bool {
        self.head.values_per_example() > 1000
    }

    /// How many examples to run at once, so that the activations stay small.
    pub fn chunk_len(&self) -> usize {
        self.network.chunk_len(self.head.values_per_example(), self.members)
    }

    pub fn width(&self) -> usize {
        self.network.width()
    }

    /// What the head sees of the `chosen` examples. For a GP, that is the features divided by its length scales.
    pub fn embedding(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        self.head.embedding(self.parameters.weights(), self.features(examples, chosen)?)
    }

    pub(super) fn features(&self, examples: &Examples, chosen: &[usize]) -> Result<Tensor> {
        self.network.features(self.parameters.weights(), examples, chosen, Augmentation::NONE)
    }
}
