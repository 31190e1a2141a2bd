//! What every head does.

use std::any::Any;

use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Gpu;
use crate::model::outputs::{ExportedOutputs, Outputs};
use crate::nn::{Array, Arrays, Weights};
use crate::onnx::Value;

/// The last part of a member, on a device. One head may serve several members side by side.
pub(crate) trait PredictionHead: Any {
    /// The outputs for `features` of shape `[members, examples, width]`, one member after another.
    fn outputs(&self, weights: &Weights, features: &Tensor) -> Result<Outputs>;

    /// A single member's outputs in an ONNX graph, for `features` of shape `[rows, width]`. `arrays` are the member's.
    fn export<'g>(&self, weights: &Weights, arrays: &Arrays, features: Value<'g>) -> Result<ExportedOutputs<'g>>;

    /// Loads the head's stored arrays other than its parameters, once the parameters are on the device.
    fn restore(&mut self, _: &Gpu, _: &Weights, _: &Arrays) -> Result<()> {
        Ok(())
    }

    /// The arrays that [`restore`](Self::restore) needs.
    fn state(&self) -> Result<Arrays> {
        Ok(Arrays::new())
    }

    /// How many values the head holds on the device for each example that it predicts.
    fn values_per_example(&self) -> usize {
        0
    }

    /// The features in the units in which distances matter to this head.
    fn embedding(&self, _: &Weights, features: Tensor) -> Result<Tensor> {
        Ok(features)
    }
}

pub(super) fn download<const N: usize>(tensors: [(&str, &Tensor); N]) -> Result<Arrays> {
    tensors.into_iter().map(|(name, tensor)| Ok((name.into(), Array::download(tensor)?))).collect()
}

pub(super) fn read(tensor: &Tensor) -> Result<Vec<f64>> {
    Ok(tensor.to_vec()?.into_iter().map(f64::from).collect())
}
