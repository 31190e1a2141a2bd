//! The blocks that transformers of images and of texts share (Vaswani et al. 2017).

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::nn::{Builder, Init, Param, Role, Weights};

/// The sizes of a transformer's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TransformerSpec {
    /// The number of blocks.
    pub depth: usize,
    /// The features of each token.
    pub width: usize,
    /// The heads of each attention.
    pub heads: usize,
    /// The units between the two layers of a block's MLP.
    pub hidden: usize,
    /// What each layer norm adds to the variance.
    pub epsilon: f32,
}

impl TransformerSpec {
    /// The activations that a token has at once inside a block.
    pub(super) fn elements_per_token(self) -> usize {
        self.hidden.saturating_mul(2).saturating_add(self.width.saturating_mul(3))
    }
}

/// Declares a frozen parameter, whose values always come from pretrained weights.
pub(super) fn fixed(builder: &mut Builder, name: &str, shape: &[usize]) -> Result<Param> {
    builder.declare(&format!("encoder.{name}"), shape, Role::Fixed, Init::Constant(0.0))
}

struct Dense([Param; 2]);

impl Dense {
    fn new(builder: &mut Builder, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = fixed(builder, &format!("{name}.weight"), &[outputs, inputs])?;
        Ok(Self([weight, fixed(builder, &format!("{name}.bias"), &[outputs])?]))
    }

    fn forward(&self, weights: &Weights, tokens: &Tensor) -> Result<Tensor> {
        tokens.linear(&weights.single(self.0[0])?, &weights.single(self.0[1])?, Activation::Identity)
    }
}

/// Layer norm of each token.
pub(super) struct TokenNorm {
    gain: Param,
    bias: Param,
    epsilon: f32,
}

impl TokenNorm {
    pub fn new(builder: &mut Builder, name: &str, spec: TransformerSpec) -> Result<Self> {
        let mut declare = |part| fixed(builder, &format!("{name}.{part}"), &[spec.width]);
        Ok(Self { gain: declare("weight")?, bias: declare("bias")?, epsilon: spec.epsilon })
    }

    pub fn forward(&self, weights: &Weights, tokens: &Tensor) -> Result<Tensor> {
        tokens.layer_norm(&weights.single(self.gain)?, &weights.single(self.bias)?, self.epsilon, Activation::Identity)
    }
}

/// Attention and an MLP, each with a residual connection and a layer norm. It reads `[tokens, width]`, which are
/// sequences of the given `lengths` and then padding.
pub(super) struct Block {
    heads: usize,
    /// Gives the queries, keys and values in one product.
    projections: Dense,
    output: Dense,
    attention_norm: TokenNorm,
    widening: Dense,
    narrowing: Dense,
    mlp_norm: TokenNorm,
}

impl Block {
    pub fn all(builder: &mut Builder, prefix: &str, spec: TransformerSpec) -> Result<Vec<Self>> {
        let TransformerSpec { width, heads, hidden, .. } = spec;
        let mut blocks = Vec::new();
        for index in 0..spec.depth {
            let name = |part| format!("{prefix}blocks.{index}.{part}");
            blocks.push(Self {
                heads,
                projections: Dense::new(builder, &name("projections"), width, width.saturating_mul(3))?,
                output: Dense::new(builder, &name("output"), width, width)?,
                attention_norm: TokenNorm::new(builder, &name("attention_norm"), spec)?,
                widening: Dense::new(builder, &name("widening"), width, hidden)?,
                narrowing: Dense::new(builder, &name("narrowing"), hidden, width)?,
                mlp_norm: TokenNorm::new(builder, &name("mlp_norm"), spec)?,
            });
        }
        Ok(blocks)
    }

    /// With each norm at the start of its branch, as in ViT.
    pub fn pre_norm(&self, weights: &Weights, x: &Tensor, lengths: &[usize]) -> Result<Tensor> {
        let x = x.add(&self.attention(weights, &self.attention_norm.forward(weights, x)?, lengths, None)?)?;
        x.add(&self.mlp(weights, &self.mlp_norm.forward(weights, &x)?)?)
    }

    /// With each norm after its residual sum, as in BERT.
    pub fn post_norm(
        &self,
        weights: &Weights,
        x: &Tensor,
        lengths: &[usize],
        biases: Option<&Tensor>,
    ) -> Result<Tensor> {
        let x = self.attention_norm.forward(weights, &x.add(&self.attention(weights, x, lengths, biases)?)?)?;
        self.mlp_norm.forward(weights, &x.add(&self.mlp(weights, &x)?)?)
    }

    fn attention(&self, weights: &Weights, x: &Tensor, lengths: &[usize], biases: Option<&Tensor>) -> Result<Tensor> {
        self.output.forward(weights, &self.projections.forward(weights, x)?.attention(self.heads, lengths, biases)?)
    }

    fn mlp(&self, weights: &Weights, x: &Tensor) -> Result<Tensor> {
        self.narrowing.forward(weights, &self.widening.forward(weights, x)?.gelu()?)
    }
}
