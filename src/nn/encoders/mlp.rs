//! The encoder for rows of a table.

use super::{Encoder, Inputs, Parts};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Linear, Weights};

pub(super) struct Mlp {
    layers: Vec<Linear>,
    members: usize,
    width: usize,
}

impl Mlp {
    pub fn new(builder: &mut Builder, inputs: usize, widths: &[usize]) -> Result<Self> {
        let mut layers = Vec::new();
        let mut width = inputs;
        for (index, &outputs) in widths.iter().enumerate() {
            layers.push(Linear::xavier(builder, &format!("encoder.{index}"), width, outputs)?);
            width = outputs;
        }
        Ok(Self { layers, members: builder.members(), width })
    }
}

impl Encoder for Mlp {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.width]
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let mut x = inputs.values()?.clone();
        let [examples, _] = x.dims("mlp")?;
        for (index, layer) in self.layers.iter().enumerate() {
            let is_last = index + 1 == self.layers.len();
            x = layer.forward(weights, &x, if is_last { Activation::Identity } else { Activation::Relu })?;
        }
        if self.layers.is_empty() && self.members > 1 {
            x = x.add(&Tensor::full(x.gpu(), 0.0, &[self.members, 1, 1])?)?;
        }
        Ok(Parts { features: x.reshape(&[self.members, examples, 1, 1, self.width])?, real: None })
    }
}
