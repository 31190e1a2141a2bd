//! The blocks that transformers of images and of texts share (Vaswani et al. 2017).

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::autograd::{Activation, Tensor};
use crate::kernels::dense::{Int8Weights, Then};
use crate::nn::int8::{LEVELS, STEPS, quantise};
use crate::nn::{Arrays, Builder, Init, Param, Role, Weights};
use crate::{Error, Result};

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
    /// Whether the matrices of its blocks, and any embeddings of words, are in 8 bits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_int8: bool,
}

impl TransformerSpec {
    /// The activations that a token has at once inside a block.
    pub(super) fn elements_per_token(self) -> usize {
        self.hidden.saturating_mul(2).saturating_add(self.width.saturating_mul(3))
    }

    /// Rounds the matrices of the blocks, whose names start with `prefix`, to 8 bits.
    pub(crate) fn quantise(&mut self, arrays: &mut Arrays, prefix: &str) {
        for index in 0..self.depth {
            for layer in ["projections", "output", "widening", "narrowing"] {
                quantise(arrays, &format!("encoder.{prefix}blocks.{index}.{layer}.weight"));
            }
        }
        self.is_int8 = true;
    }
}

/// Declares a frozen parameter, whose values always come from pretrained weights.
pub(super) fn fixed(builder: &mut Builder, name: &str, shape: &[usize]) -> Result<Param> {
    builder.declare(&format!("encoder.{name}"), shape, Role::Fixed, Init::Constant(0.0))
}

/// A frozen matrix. In 8 bits it is its `values` times one of the `steps` for each row.
#[derive(Clone, Copy)]
pub(super) struct FrozenMatrix {
    values: Param,
    steps: Option<Param>,
}

impl FrozenMatrix {
    pub fn new(
        builder: &mut Builder,
        name: &str,
        shape @ [rows, _]: [usize; 2],
        spec: TransformerSpec,
    ) -> Result<Self> {
        if shape.contains(&0) {
            return Err(Error::input(format!("the encoder's {name} is empty")));
        }
        if !spec.is_int8 {
            return Ok(Self { values: fixed(builder, name, &shape)?, steps: None });
        }
        let values = fixed(builder, &format!("{name}{LEVELS}"), &shape)?;
        Ok(Self { values, steps: Some(fixed(builder, &format!("{name}{STEPS}"), &[rows, 1])?) })
    }

    /// The rows with these indices, and zeros for `None`.
    pub fn rows(self, weights: &Weights, indices: &[Option<u32>]) -> Result<Tensor> {
        let rows = weights.single(self.values)?.embedding(indices)?;
        match self.steps {
            Some(steps) => rows.mul(&weights.single(steps)?.embedding(indices)?),
            None => Ok(rows),
        }
    }
}

struct Dense {
    weight: FrozenMatrix,
    bias: Param,
    /// An 8-bit matrix in the order that its kernel reads. The first pass packs it.
    packed: OnceCell<Int8Weights>,
}

impl Dense {
    fn new(builder: &mut Builder, name: &str, [inputs, outputs]: [usize; 2], spec: TransformerSpec) -> Result<Self> {
        let weight = FrozenMatrix::new(builder, &format!("{name}.weight"), [outputs, inputs], spec)?;
        Ok(Self { weight, bias: fixed(builder, &format!("{name}.bias"), &[outputs])?, packed: OnceCell::new() })
    }

    fn forward(&self, weights: &Weights, tokens: &Tensor, then: Then<&Tensor>) -> Result<Tensor> {
        let values = &weights.single(self.weight.values)?;
        let bias = &weights.single(self.bias)?;
        let Some(steps) = self.weight.steps else { return tokens.dense(values, bias, then) };
        if let Some(packed) = self.packed.get() {
            return tokens.dense_int8(packed, bias, then);
        }
        let packed = Int8Weights::new(tokens.gpu(), &values.to_vec()?, &weights.single(steps)?.to_vec()?)?;
        tokens.dense_int8(self.packed.get_or_init(|| packed), bias, then)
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
                projections: Dense::new(builder, &name("projections"), [width, width.saturating_mul(3)], spec)?,
                output: Dense::new(builder, &name("output"), [width, width], spec)?,
                attention_norm: TokenNorm::new(builder, &name("attention_norm"), spec)?,
                widening: Dense::new(builder, &name("widening"), [width, hidden], spec)?,
                narrowing: Dense::new(builder, &name("narrowing"), [hidden, width], spec)?,
                mlp_norm: TokenNorm::new(builder, &name("mlp_norm"), spec)?,
            });
        }
        Ok(blocks)
    }

    /// With each norm at the start of its branch, as in ViT.
    pub fn pre_norm(&self, weights: &Weights, x: &Tensor, lengths: &[usize]) -> Result<Tensor> {
        let attended = self.attend(weights, &self.attention_norm.forward(weights, x)?, lengths, None)?;
        let x = self.output.forward(weights, &attended, Then::Add(x))?;
        let hidden = self.widening.forward(weights, &self.mlp_norm.forward(weights, &x)?, Then::Gelu)?;
        self.narrowing.forward(weights, &hidden, Then::Add(&x))
    }

    /// With each norm after its residual sum, as in BERT.
    pub fn post_norm(
        &self,
        weights: &Weights,
        x: &Tensor,
        lengths: &[usize],
        biases: Option<&Tensor>,
    ) -> Result<Tensor> {
        let attended = self.attend(weights, x, lengths, biases)?;
        let x = self.attention_norm.forward(weights, &self.output.forward(weights, &attended, Then::Add(x))?)?;
        let hidden = self.widening.forward(weights, &x, Then::Gelu)?;
        self.mlp_norm.forward(weights, &self.narrowing.forward(weights, &hidden, Then::Add(&x))?)
    }

    fn attend(&self, weights: &Weights, x: &Tensor, lengths: &[usize], biases: Option<&Tensor>) -> Result<Tensor> {
        self.projections.forward(weights, x, Then::Nothing)?.attention(self.heads, lengths, biases)
    }
}
