//! What the decoder of a `bsvm` model makes of images.

use super::{Model, Runner};
use crate::Result;
use crate::data::{Examples, Images};
use crate::gpu::Gpu;
use crate::nn::{Builder, DECODER, Decoder, Preprocessing};

impl Model {
    /// The `chosen` images, each decoded from the mean of its code. `None` if the model has no decoder.
    pub(crate) fn reconstruct(&self, gpu: &Gpu, examples: &Examples, chosen: &[usize]) -> Result<Option<Images>> {
        let member = self.members.iter().find(|member| member.arrays.keys().any(|name| name.starts_with(DECODER)));
        let Some(member) = member else { return Ok(None) };
        let Preprocessing::Pixels { size, .. } = &member.architecture.network.preprocessing else { return Ok(None) };
        let runner = Runner::new(gpu, &member.architecture, 1, &member.arrays)?;
        let codes = runner.embedding(examples, chosen)?.reshape(&[chosen.len(), runner.width()])?;
        let mut builder = Builder::stored(1, &member.arrays);
        let decoder = Decoder::new(&mut builder, runner.width(), *size)?;
        let brightness = decoder.logits(builder.build(gpu)?.weights(), &codes)?.sigmoid()?.to_vec()?;
        let pixels = Vec::from_iter(brightness.into_iter().map(|it| (255.0 * it).round() as u8));
        Ok(Some(Images { size: *size, pixels: pixels.into() }))
    }
}
