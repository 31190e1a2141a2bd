//! The checkpoints of ViT and DINOv2, as the `transformers` library saves them.

use serde::Deserialize;
use serde_json::Value;

use super::files::Files;
use super::tensors::{channels_first, with_tensors};
use super::transformer::{BlockNames, Converter, read_spec};
use super::{Family, Pretrained};
use crate::Result;
use crate::nn::VitSpec;
use crate::notices::warning;

const PIXELS: &str = "preprocessor_config.json";

/// What tells the two families apart, with the defaults of the `transformers` library.
pub(super) struct Variant {
    name: &'static str,
    blocks: BlockNames,
    epsilon: f32,
    mean: [f32; 3],
    std: [f32; 3],
}

pub(super) const VIT: Variant = Variant {
    name: "vit",
    blocks: BlockNames {
        blocks: "encoder.layer",
        projections: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
        keys_have_bias: true,
        output: "attention.output.dense",
        attention_norm: "layernorm_before",
        widening: "intermediate.dense",
        narrowing: "output.dense",
        mlp_norm: "layernorm_after",
        scales: None,
    },
    epsilon: 1e-12,
    mean: [0.5; 3],
    std: [0.5; 3],
};

pub(super) const DINOV2: Variant = Variant {
    name: "dinov2",
    blocks: BlockNames {
        blocks: "encoder.layer",
        projections: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
        keys_have_bias: true,
        output: "attention.output.dense",
        attention_norm: "norm1",
        widening: "mlp.fc1",
        narrowing: "mlp.fc2",
        mlp_norm: "norm2",
        scales: Some(["layer_scale1.lambda1", "layer_scale2.lambda1"]),
    },
    epsilon: 1e-6,
    mean: [0.485, 0.456, 0.406],
    std: [0.229, 0.224, 0.225],
};

#[derive(Deserialize)]
struct Config {
    image_size: usize,
    patch_size: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pixels {
    image_mean: Option<[f32; 3]>,
    image_std: Option<[f32; 3]>,
    do_normalize: Option<bool>,
    do_rescale: Option<bool>,
    rescale_factor: Option<f32>,
    /// A number, or a height and a width.
    crop_size: Value,
}

pub(super) fn read(files: &mut Files, variant: &Variant) -> Result<Pretrained> {
    let blocks = read_spec(files, variant.epsilon)?;
    let Config { image_size, patch_size: patch } = files.settings("config.json")?;
    let pixels = files.optional_settings(PIXELS)?.unwrap_or_else(|| {
        warning!(
            "usual_pixel_statistics",
            format!("{} has no {PIXELS}, so pixels are standardised as is usual for a {}", files.name, variant.name)
        );
        Pixels::default()
    });
    let (mean, std) = pixels.standardisation(variant);
    if !std.iter().all(|std| std.is_normal()) || !mean.iter().all(|mean| mean.is_finite()) {
        return Err(files.mismatched(format!("{PIXELS} gives a mean of {mean:?} and a standard deviation of {std:?}")));
    }
    // DINOv2 has positions for larger images than it is meant to be used on.
    let side =
        pixels.crop_size.as_u64().or(pixels.crop_size["height"].as_u64()).map_or(image_size, |side| side as usize);
    let layers = VitSpec { blocks, patch, trained_grid: image_size / patch.max(1), mean, std };

    with_tensors(files, |files, tensors| {
        let mut converter = Converter::new(files, tensors, variant.name);
        let width = blocks.width;
        let filters = converter.take("embeddings.patch_embeddings.projection.weight", &[width, 3, patch, patch])?;
        let filters = (0..filters.len()).map(|i| filters[channels_first(i, 3, patch * patch)]).collect();
        converter.put("patches.weight", &[width, patch, patch, 3], filters);
        let biases = converter.take("embeddings.patch_embeddings.projection.bias", &[width])?;
        converter.put("patches.bias", &[width], biases);
        converter.put("class_token", &[1, width], converter.take("embeddings.cls_token", &[1, 1, width])?);
        let count = layers.trained_grid.saturating_pow(2).saturating_add(1);
        let positions = converter.take("embeddings.position_embeddings", &[1, count, width])?;
        converter.put("positions", &[count, width], positions);
        converter.blocks(blocks, &variant.blocks)?;
        converter.norm("layernorm", "norm", width)?;
        Ok(Pretrained { family: Family::Vit { layers, side }, arrays: converter.arrays })
    })
}

impl Pixels {
    /// The mean and the standard deviation for pixels from 0 to 1.
    fn standardisation(&self, variant: &Variant) -> ([f32; 3], [f32; 3]) {
        let (mean, std) = match self.do_normalize {
            Some(false) => ([0.0; 3], [1.0; 3]),
            Some(true) | None => (self.image_mean.unwrap_or(variant.mean), self.image_std.unwrap_or(variant.std)),
        };
        let white = match self.do_rescale {
            Some(false) => 255.0,
            Some(true) | None => self.rescale_factor.map_or(1.0, |factor| 255.0 * factor),
        };
        (mean.map(|mean| mean / white), std.map(|std| std / white))
    }
}
