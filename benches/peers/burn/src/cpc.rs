//! A whole cpc step of the small encoder, from Burn's own layers. `models.py` is the same model.

use burn::grad_clipping::GradientClippingConfig;
use burn::module::Param;
use burn::nn::conv::Conv2d;
use burn::nn::gru::Gru;
use burn::nn::{GroupNorm, Linear};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu};

use crate::Run;
use crate::inputs::Inputs;

const RHO: f32 = 599.0;

#[derive(Module, Debug)]
struct Cpc {
    convolutions: Vec<Conv2d>,
    norms: Vec<GroupNorm>,
    output: Linear,
    gru: Gru,
    gaussian: Linear,
    maps: Param<Tensor<3>>,
    head: Linear,
}

pub fn scores(contexts: Tensor<2>, maps: Tensor<3>, candidates: Tensor<2>) -> Tensor<2> {
    let ([sequences, units], [steps, width, _]) = (contexts.dims(), maps.dims());
    let predictions = contexts.matmul(maps.reshape([steps * width, units]).transpose());
    predictions.reshape([sequences * steps, width]).matmul(candidates.transpose())
}

fn cross_entropy(logits: Tensor<2>, truths: Tensor<1, Int>) -> Tensor<1> {
    -log_softmax(logits, 1).gather(1, truths.unsqueeze_dim(1)).sum()
}

impl Cpc {
    fn loss(&self, images: Tensor<4>, noise: Tensor<2>, [labels, truths]: [Tensor<1, Int>; 2]) -> Tensor<1> {
        let ([count, channels, side, _], [sequences, units]) = (images.dims(), noise.dims());
        let (half, quarter) = (side / 2, side / 4);
        let patch = |i: usize| images.clone().narrow(3, i / 3 * quarter, half).narrow(2, i % 3 * quarter, half);
        let patches = Tensor::stack::<5>((0..9).map(patch).collect(), 1).reshape([9 * count, channels, half, half]);
        let layers = self.convolutions.iter().zip(&self.norms);
        let maps = layers.fold(patches, |maps, (convolution, norm)| relu(norm.forward(convolution.forward(maps))));
        let parts = self.output.forward(maps.flatten::<2>(1, 3));
        let width = parts.dims()[1];

        let state = self.gru.forward(parts.clone().reshape([sequences, 3, width]).narrow(1, 0, 1), None);
        let both = self.gaussian.forward(state.reshape([sequences, units]));
        let contexts = both.clone().narrow(1, 0, units) + (both.narrow(1, units, units) * 0.5).exp() * noise;
        let nce = cross_entropy(scores(contexts, self.maps.val(), parts.clone()), truths);
        let logits = self.head.forward(parts.reshape([count, 9, width]).mean_dim(1).reshape([count, width]));
        (nce + cross_entropy(logits.narrow(0, 0, count / 2), labels) * (1.0 + RHO)) / count as f32
    }
}

/// Each run is one update. It gives the loss, and the gradient of the first filters.
pub fn step(inputs: Inputs) -> Run {
    let inputs = Inputs { device: inputs.device.autodiff(), ..inputs };
    let layers = [(0, 16, 1), (3, 32, 2), (6, 64, 2)];
    let mut model = Some(Cpc {
        convolutions: layers.map(|(index, _, stride)| inputs.convolution(&format!("encoder.{index}"), stride)).into(),
        norms: layers.map(|(index, channels, _)| inputs.norm(&format!("encoder.{}", index + 1), channels)).into(),
        output: inputs.linear("encoder.10"),
        gru: inputs.gru("gru"),
        gaussian: inputs.linear("gaussian"),
        maps: Param::from_tensor(inputs.tensor("maps")),
        head: inputs.linear("head"),
    });
    let (images, noise) = (inputs.tensor::<4>("images"), inputs.tensor::<2>("noise"));
    let targets = ["labels", "truths"].map(|name| inputs.tensor::<1>(name).int());
    let clipping = Some(GradientClippingConfig::Norm(5.0));
    let mut optimiser = AdamWConfig::new().with_weight_decay(1e-4).with_grad_clipping(clipping).init();
    Box::new(move || {
        let current = model.take().expect("each step puts the model back");
        let loss = current.loss(images.clone(), noise.clone(), targets.clone());
        let gradients = loss.backward();
        let first = current.convolutions[0].weight.grad(&gradients);
        let gradients = GradientsParams::from_grads(gradients, &current);
        model = Some(optimiser.step(2e-3, current, gradients));
        [Some(loss.inner().unsqueeze()), first].into_iter().flatten().collect()
    })
}
