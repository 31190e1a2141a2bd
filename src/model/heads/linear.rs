//! A linear layer as a head. It gives no variance.

use super::head::{PredictionHead, read};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::model::outputs::Outputs;
use crate::nn::{Linear, Weights};

impl PredictionHead for Linear {
    fn outputs(&self, weights: &Weights, features: &Tensor) -> Result<Outputs> {
        let [members, examples, _] = features.dims("head")?;
        let values = read(&self.forward(weights, features, Activation::Identity)?)?;
        Ok(Outputs { values, variances: vec![0.0; members * examples] })
    }
}
