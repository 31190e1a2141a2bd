//! A case's arrays, as tensors and as layers. Layers are named as in PyTorch.

use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::gru::{Gru, GruConfig};
use burn::nn::{GateController, GroupNorm, GroupNormConfig, Linear, PaddingConfig2d};
use burn::prelude::*;
use safetensors::SafeTensors;

pub struct Inputs {
    pub file: Vec<u8>,
    pub device: Device,
}

impl Inputs {
    pub fn tensor<const D: usize>(&self, name: &str) -> Tensor<D> {
        let array = SafeTensors::deserialize(&self.file).and_then(|all| all.tensor(name)).expect(name);
        let values: Vec<f32> = bytemuck::pod_collect_to_vec(array.data());
        Tensor::from_data(TensorData::new(values, array.shape().to_vec()), &self.device)
    }

    /// NCHW over NHWC memory, which Burn's convolutions take without a copy.
    pub fn channels_last(&self, name: &str) -> Tensor<4> {
        self.tensor::<4>(name).permute([0, 3, 1, 2])
    }

    pub fn linear(&self, name: &str) -> Linear {
        linear(self.tensor(&format!("{name}.weight")), self.tensor(&format!("{name}.bias")))
    }

    pub fn convolution(&self, name: &str, stride: usize) -> Conv2d {
        let weight = self.tensor::<4>(&format!("{name}.weight"));
        let config = Conv2dConfig::new([weight.dims()[1], weight.dims()[0]], [3, 3]).with_stride([stride; 2]);
        let layer = config.with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1)).init(&self.device);
        Conv2d { weight: Param::from_tensor(weight), bias: self.vector(name, "bias"), ..layer }
    }

    pub fn norm(&self, name: &str, channels: usize) -> GroupNorm {
        let layer = GroupNormConfig::new(1, channels).init(&self.device);
        GroupNorm { gamma: self.vector(name, "weight"), beta: self.vector(name, "bias"), ..layer }
    }

    pub fn gru(&self, name: &str) -> Gru {
        let [gates, inputs] = self.tensor::<2>(&format!("{name}.weight_ih_l0")).dims();
        let units = gates / 3;
        let side = |side: &str, gate: usize| {
            let weight = self.tensor::<2>(&format!("{name}.weight_{side}_l0")).narrow(0, gate * units, units);
            linear(weight, self.tensor::<1>(&format!("{name}.bias_{side}_l0")).narrow(0, gate * units, units))
        };
        let [reset_gate, update_gate, new_gate] = [0, 1, 2]
            .map(|gate| GateController { input_transform: side("ih", gate), hidden_transform: side("hh", gate) });
        Gru { reset_gate, update_gate, new_gate, ..GruConfig::new(inputs, units, true).init(&self.device) }
    }

    fn vector(&self, layer: &str, name: &str) -> Option<Param<Tensor<1>>> {
        Some(Param::from_tensor(self.tensor(&format!("{layer}.{name}"))))
    }
}

fn linear(weight: Tensor<2>, bias: Tensor<1>) -> Linear {
    Linear {
        weight: Param::from_tensor(contiguous(weight.transpose())),
        bias: Some(Param::from_tensor(contiguous(bias))),
    }
}

fn contiguous<const D: usize>(view: Tensor<D>) -> Tensor<D> {
    Tensor::from_data(view.to_data(), &view.device())
}
