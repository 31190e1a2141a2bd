//! The launcher of the shader in `attention/`.

use super::Attention;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static FORWARD: Shader = shader!("attention/forward", packs: ["2", "4", "8", "16"], biases: ["none", "distance"]);

/// A head that is wider than this is split between threads. It must be four times the shader's limit on `own_packs`.
const MOST_OUTPUTS_PER_THREAD: usize = 32;

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD];

pub(super) fn forward(
    attention: Attention,
    projections: &Buffer,
    biases: Option<&Buffer>,
    result: &Buffer,
) -> Result<()> {
    let mut visible = Vec::<[u32; 2]>::with_capacity(attention.tokens);
    for &len in attention.lengths {
        let (first, end) = (visible.len(), visible.len() + len);
        visible.resize(end, [first as u32, end as u32]);
    }
    visible.resize(attention.tokens, [0, 0]);
    let visible = result.gpu().upload(&visible)?;
    (result.gpu().launch(&FORWARD))
        .option("packs", &(attention.head_width / 4).to_string())
        .option("biases", if biases.is_some() { "distance" } else { "none" })
        .buffer("projections", projections)
        .buffer("biases", biases)
        .buffer("visible", &visible)
        .buffer("result", result)
        .size("tokens", attention.tokens)
        .size("heads", attention.heads)
        .size("reach", attention.reach)
        .float("scale", attention.scale())
        .shape(&attention.shape())
        .flops(attention.flops())
        .threads(attention.tokens * attention.heads * attention.head_width.div_ceil(MOST_OUTPUTS_PER_THREAD))
}
