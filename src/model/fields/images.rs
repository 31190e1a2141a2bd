//! An image is judged by the features that the model's encoder gives it.

use crate::Result;
use crate::data::{Dataset, Examples, Images};
use crate::gpu::Gpu;
use crate::model::familiar::{Familiar, KnownImages, different_examples};
use crate::model::frozen::Frozen;
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

impl Familiarity for Images {
    fn learn(&self, model: &mut Model, gpu: &Gpu, data: &Dataset, _: usize) -> Result<()> {
        let chosen = different_examples(data, KnownImages::REFERENCES);
        let mut features = Vec::new();
        model.predictor(gpu)?.blend(&data.examples, &chosen, Some(&mut features))?;
        model.familiar =
            KnownImages::fit(&features, model.trunk.as_ref().map_or(1, Frozen::stages)).map(Familiar::Images);
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        matches!(model.familiar, None | Some(Familiar::Images(_)))
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let Some(Familiar::Images(known)) = &predictor.model.familiar else {
            return Ok((self.predict(predictor, examples, chosen)?, vec![None; chosen.len()]));
        };
        let mut features = Vec::new();
        Ok((predictor.by_own_blend(examples, chosen, Some(&mut features))?, known.cautions(&features)))
    }
}
