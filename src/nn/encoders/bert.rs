//! BERT (Devlin et al. 2019) as a sentence encoder (Reimers and Gurevych 2019). DistilBERT, RoBERTa and MPNet have
//! the same layers.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::transformer::{Block, FrozenMatrix, TokenNorm, TransformerSpec, fixed};
use super::{Encoder, Inputs, Parts};
use crate::autograd::Tensor;
use crate::data::{Entry, SparseRows};
use crate::gpu::Backend;
use crate::nn::int8::quantise;
use crate::nn::{Arrays, Builder, Param, Weights};
use crate::ordering::OrderBy;
use crate::{Error, Result};

/// The embeddings of words are stored in tables of this many rows, as a multilingual vocabulary would not fit one
/// buffer.
pub(crate) const WORDS_PER_TABLE: usize = 1 << 15;
/// What the names of a second encoder's parameters start with.
pub(crate) const SECOND_BERT: &str = "second.";
/// The name of the biases of attention, which are `[heads, 2 * reach + 1]`.
pub(crate) const DISTANCE_BIASES: &str = "distance_biases";
/// The tokens in a batch: on a device with an ample budget, on the processor, and on any other device.
const AMPLE_BATCH: usize = 4096;
const NATIVE_BATCH: usize = 2048;
const MODEST_BATCH: usize = 512;

/// The layers of a pretrained encoder of texts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BertSpec {
    /// Its blocks.
    pub blocks: TransformerSpec,
    /// The tokens that it has an embedding for.
    pub vocabulary: usize,
    /// The most tokens that it can read at once.
    pub positions: usize,
    /// Whether a window's features are those of its first token, rather than the mean of all.
    pub pools_first_token: bool,
    /// Whether a text's features are scaled to unit length.
    pub unit: bool,
    /// If attention has a bias for each distance between two tokens, as in MPNet: the greatest distance with its own bias.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bias_reach: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) second: Option<Box<SecondBert>>,
}

impl BertSpec {
    /// Rounds the embeddings of words and the blocks, whose names start with `prefix`, to 8 bits.
    pub(crate) fn quantise(&mut self, arrays: &mut Arrays, prefix: &str) {
        for table in 0..self.vocabulary.div_ceil(WORDS_PER_TABLE) {
            quantise(arrays, &format!("encoder.{prefix}words.{table}"));
        }
        self.blocks.quantise(arrays, prefix);
        if let Some(second) = &mut self.second {
            second.layers.quantise(arrays, &format!("{prefix}{SECOND_BERT}"));
        }
    }
}

/// Another encoder that reads the same tokens. Its features follow those of the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SecondBert {
    pub layers: BertSpec,
    /// The positions in a window that it leaves out, as they hold the first encoder's prefix.
    pub skipped: Range<usize>,
    /// What its features are multiplied by.
    pub weight: f32,
}

pub(super) struct Bert {
    spec: BertSpec,
    /// The most tokens in a window.
    window: usize,
    word_tables: Vec<FrozenMatrix>,
    positions: Param,
    norm: TokenNorm,
    blocks: Vec<Block>,
    distance_biases: Option<Param>,
    second: Option<Box<Bert>>,
}

impl Bert {
    /// The names of its parameters start with `prefix`.
    pub fn new(builder: &mut Builder, prefix: &str, window: usize, spec: &BertSpec) -> Result<Self> {
        let width = spec.blocks.width;
        if window > spec.positions {
            return Err(Error::input(format!("the encoder reads {} tokens at once, not {window}", spec.positions)));
        }
        let mut word_tables = Vec::new();
        for first in (0..spec.vocabulary).step_by(WORDS_PER_TABLE) {
            let shape = [WORDS_PER_TABLE.min(spec.vocabulary - first), width];
            word_tables.push(FrozenMatrix::new(
                builder,
                &format!("{prefix}words.{}", word_tables.len()),
                shape,
                spec.blocks,
            )?);
        }
        let biases = |reach: usize| [spec.blocks.heads, reach.saturating_mul(2).saturating_add(1)];
        let second = |builder: &mut Builder, second: &SecondBert| {
            Self::new(builder, &format!("{prefix}{SECOND_BERT}"), window, &second.layers).map(Box::new)
        };
        Ok(Self {
            spec: spec.clone(),
            window,
            word_tables,
            positions: fixed(builder, &format!("{prefix}positions"), &[spec.positions, width])?,
            norm: TokenNorm::new(builder, &format!("{prefix}norm"), spec.blocks)?,
            blocks: Block::all(builder, prefix, spec.blocks)?,
            distance_biases: spec
                .bias_reach
                .map(|reach| fixed(builder, &format!("{prefix}{DISTANCE_BIASES}"), &biases(reach)))
                .transpose()?,
            second: spec.second.as_deref().map(|it| second(builder, it)).transpose()?,
        })
    }

    /// The features of some windows, one after another. They have at most `batch_len` tokens in all, and are padded to
    /// that.
    fn encode_batch(&self, weights: &Weights, windows: &[&[u32]], batch_len: usize) -> Result<Vec<f32>> {
        let padded = |ids: &mut dyn Iterator<Item = Option<u32>>| {
            Vec::from_iter(ids.chain(std::iter::repeat(None)).take(batch_len))
        };
        let positions = padded(&mut windows.iter().flat_map(|window| (0..window.len() as u32).map(Some)));
        let mut sum = weights.single(self.positions)?.embedding(&positions)?;
        for (index, table) in self.word_tables.iter().enumerate() {
            let row = |&id: &u32| (id as usize / WORDS_PER_TABLE == index).then_some(id % WORDS_PER_TABLE as u32);
            let rows = padded(&mut windows.iter().copied().flatten().map(row));
            sum = sum.add(&table.rows(weights, &rows)?)?;
        }
        let lengths = Vec::from_iter(windows.iter().map(|window| window.len()));
        let first = self.norm.forward(weights, &sum)?;
        let biases = self.distance_biases.map(|biases| weights.single(biases)).transpose()?;
        let last =
            self.blocks.iter().try_fold(first, |x, block| block.post_norm(weights, &x, &lengths, biases.as_ref()))?;

        let mut pooling = SparseRows::new(batch_len);
        let mut start = 0;
        for len in lengths {
            let pooled = if self.spec.pools_first_token { 1 } else { len };
            let value = (pooled as f32).recip();
            pooling.push((start..start + pooled).map(|token| Entry { column: token as u32, value }));
            start += len;
        }
        last.weighted_rows(&pooling)?.to_vec()
    }

    /// The features of some texts, one after another. A text's features are the mean over its windows.
    fn encode_texts(&self, weights: &Weights, texts: &[Vec<Vec<u32>>]) -> Result<Vec<f32>> {
        let windows = Vec::from_iter(texts.iter().flatten().map(Vec::as_slice));
        if let Some(id) = windows.iter().copied().flatten().find(|&&id| id as usize >= self.spec.vocabulary) {
            return Err(Error::input(format!("the tokenizer gives the token {id}, which its encoder lacks")));
        }
        let gpu = weights[self.positions].gpu();
        let width = self.spec.blocks.width;
        let usual = match gpu.backend() {
            Backend::Native => NATIVE_BATCH,
            Backend::Wgsl if gpu.budget().is_ample => AMPLE_BATCH,
            Backend::Wgsl => MODEST_BATCH,
        };
        let batch_len =
            usual.min(gpu.budget().buffer_len / self.spec.blocks.elements_per_token().max(1)).max(self.window);

        let mut of_window = vec![Vec::new(); windows.len()];
        for batch in batches(&windows, batch_len) {
            let own = Vec::from_iter(batch.iter().map(|&i| windows[i]));
            // On a GPU the order of a sum depends on the shapes, so padding keeps a window's features from depending on the
            // others. Natively they never do.
            let padded_len = match gpu.backend() {
                Backend::Native => own.iter().map(|window| window.len()).sum(),
                Backend::Wgsl => batch_len,
            };
            let features = self.encode_batch(weights, &own, padded_len)?;
            batch.into_iter().zip(features.chunks(width)).for_each(|(i, own)| of_window[i] = own.to_vec());
        }
        let mut features = Vec::new();
        let mut rest = &of_window[..];
        for text in texts {
            let own;
            (own, rest) = rest.split_at(text.len());
            let sum = Vec::from_iter((0..width).map(|i| own.iter().map(|window| window[i]).sum::<f32>()));
            let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            features.extend(sum.iter().map(|value| value / if self.spec.unit { length } else { own.len() as f32 }));
        }
        let Some((second, spec)) = self.second.as_ref().zip(self.spec.second.as_ref()) else { return Ok(features) };
        let without_prefix = |window: &Vec<u32>| {
            Vec::from_iter((0..window.len()).filter(|&at| at == 0 || !spec.skipped.contains(&at)).map(|at| window[at]))
        };
        let texts = Vec::from_iter(texts.iter().map(|text| text.iter().map(without_prefix).collect()));
        let mut others = second.encode_texts(weights, &texts)?;
        others.iter_mut().for_each(|value| *value *= spec.weight);
        Ok(features.chunks(width).zip(others.chunks(second.shape()[2])).flat_map(|(a, b)| [a, b].concat()).collect())
    }
}

impl Encoder for Bert {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.spec.blocks.width + self.second.as_ref().map_or(0, |second| second.shape()[2])]
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let Inputs::Windows(texts) = inputs else { return Err(Error::shape("bert", "expected windows of tokens")) };
        let shape = [1, texts.len(), 1, 1, self.shape()[2]];
        Ok(Parts {
            features: Tensor::new(weights[self.positions].gpu(), &self.encode_texts(weights, texts)?, &shape)?,
            real: None,
        })
    }
}

/// The indices of the windows in each batch of at most `batch_len` tokens. The longest go in first, and the short ones
/// then fill the gaps.
fn batches(windows: &[&[u32]], batch_len: usize) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..windows.len());
    order.order_by_key(|&i| Reverse(windows[i].len()));
    let mut batches = Vec::<Vec<usize>>::new();
    let mut used = Vec::<usize>::new();
    for i in order {
        let batch = used.iter().position(|used| used + windows[i].len() <= batch_len).unwrap_or_else(|| {
            batches.push(Vec::new());
            used.push(0);
            used.len() - 1
        });
        batches[batch].push(i);
        used[batch] += windows[i].len();
    }
    batches
}
