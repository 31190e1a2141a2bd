//! The checkpoints of Whisper, as the `transformers` library saves them. Their decoder is left out.

use serde::Deserialize;

use super::files::Files;
use super::tensors::{channels_first, with_tensors};
use super::transformer::{BlockNames, Converter, read_spec};
use super::{Family, Pretrained};
use crate::Result;
use crate::nn::WhisperSpec;

const BLOCKS: BlockNames = BlockNames {
    blocks: "encoder.layers",
    projections: ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    keys_have_bias: false,
    output: "self_attn.out_proj",
    attention_norm: "self_attn_layer_norm",
    widening: "fc1",
    narrowing: "fc2",
    mlp_norm: "final_layer_norm",
    scales: None,
};
/// PyTorch's default, which Whisper's layer norms keep.
const EPSILON: f32 = 1e-5;

#[derive(Deserialize)]
struct Config {
    num_mel_bins: usize,
    max_source_positions: usize,
}

pub(super) fn read(files: &mut Files) -> Result<Pretrained> {
    let blocks = read_spec(files, EPSILON)?;
    let Config { num_mel_bins: bands, max_source_positions: positions } = files.settings("config.json")?;
    with_tensors(files, |files, tensors| {
        let mut converter = Converter::new(files, tensors, "model");
        let width = blocks.width;
        for (name, inputs) in [("conv1", bands), ("conv2", width)] {
            let filters = converter.take(&format!("encoder.{name}.weight"), &[width, inputs, 3])?;
            let filters = (0..filters.len()).map(|i| filters[channels_first(i, inputs, 3)]).collect();
            converter.put(&format!("{name}.weight"), &[width, 1, 3, inputs], filters);
            converter.put(
                &format!("{name}.bias"),
                &[width],
                converter.take(&format!("encoder.{name}.bias"), &[width])?,
            );
        }
        let shape = [positions, width];
        converter.put("positions", &shape, converter.take("encoder.embed_positions.weight", &shape)?);
        converter.blocks(blocks, &BLOCKS)?;
        converter.norm("encoder.layer_norm", "norm", width)?;
        Ok(Pretrained { family: Family::Whisper(WhisperSpec { blocks, bands, positions }), arrays: converter.arrays })
    })
}
