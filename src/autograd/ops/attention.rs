//! Multi-head self-attention, for frozen transformers. It has no backward pass.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::attention::{Attention, HEAD_WIDTHS};

impl Tensor {
    /// `softmax(Q K' / sqrt(head width)) V` for each head, from rows that hold a token's queries, keys and values side by
    /// side. The rows are sequences of these `lengths`, and then padding. A token sees only those of its own sequence.
    ///
    /// `biases` are `[heads, 2 * reach + 1]`, and are added to the scores: one for each position of the key relative to the
    /// query, from `-reach` to `reach`. Keys that are further off get the outermost.
    pub(crate) fn attention(&self, heads: usize, lengths: &[usize], biases: Option<&Self>) -> Result<Self> {
        let [tokens, columns] = self.dims("attention")?;
        let head_width = columns / 3 / heads.max(1);
        let has_whole_heads = HEAD_WIDTHS.contains(&head_width) && columns == 3 * heads * head_width;
        require(has_whole_heads, "attention", &format!("{heads} heads with a width among {HEAD_WIDTHS:?}"), &[self])?;
        let fits = !lengths.contains(&0) && lengths.iter().sum::<usize>() <= tokens;
        require(fits, "attention", "a row for each token of each sequence", &[self])?;
        require(!self.is_tracked(), "attention", "a tensor that needs no gradient", &[self])?;
        let mut reach = 0;
        if let Some(biases) = biases {
            let [rows, distances] = biases.dims("attention")?;
            require(
                rows == heads && distances % 2 == 1,
                "attention",
                "an odd number of biases for each head",
                &[biases],
            )?;
            reach = distances / 2;
        }
        let result = Attention { tokens, heads, head_width, lengths, reach }
            .forward(&self.buffer, biases.map(|it| &it.buffer))?;
        Self::from_buffer(result, &[tokens, columns / 3])
    }
}
