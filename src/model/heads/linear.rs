//! A linear layer as a head. It gives no variance.

use super::head::{PredictionHead, read};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::model::outputs::{ExportedOutputs, Outputs};
use crate::nn::{Arrays, Linear, Weights, export_linear};
use crate::objectives::HEAD;
use crate::onnx::Value;

impl PredictionHead for Linear {
    fn outputs(&self, weights: &Weights, features: &Tensor) -> Result<Outputs> {
        let [members, examples, _] = features.dims("head")?;
        let values = read(&self.forward(weights, features, Activation::Identity)?)?;
        Ok(Outputs { values, variances: vec![0.0; members * examples] })
    }

    fn export<'g>(&self, _: &Weights, arrays: &Arrays, features: Value<'g>) -> Result<ExportedOutputs<'g>> {
        Ok(ExportedOutputs { values: export_linear(arrays, HEAD, features)?, variances: features.zeros() })
    }
}
