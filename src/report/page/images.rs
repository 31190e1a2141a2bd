//! The report's pictures of what a `bsvm` model's decoder makes of some images.

use serde_json::{Value, json};

use super::glimpses::{short_id, thumbnail};
use crate::Result;
use crate::data::{Dataset, Examples};
use crate::gpu::Gpu;
use crate::model::Model;

const SHOWN: usize = 12;

/// Images from all over the data, each beside its reconstruction. Empty if the model has no decoder.
pub(super) fn reconstructions(gpu: &Gpu, model: &Model, data: &Dataset) -> Result<Vec<Value>> {
    let Examples::Images(images) = &data.examples else { return Ok(Vec::new()) };
    let count = data.examples.len();
    let chosen = Vec::from_iter((0..count).step_by(count.div_ceil(SHOWN).max(1)));
    let Some(decoded) = model.reconstruct(gpu, &data.examples, &chosen)? else { return Ok(Vec::new()) };
    let pair = |(place, &i): (usize, &usize)| {
        let original = thumbnail(images.size, images.image(i));
        let decoded = thumbnail(decoded.size, decoded.image(place));
        json!({ "id": short_id(&data.origin.id(i)), "original": original, "decoded": decoded })
    };
    Ok(chosen.iter().enumerate().map(pair).collect())
}
