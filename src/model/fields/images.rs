//! An image is judged by the features that the model's encoder gives it.

use crate::Result;
use crate::data::{Dataset, Examples, Images};
use crate::gpu::Gpu;
use crate::model::familiar::Familiar;
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

impl Familiarity for Images {
    fn learn(&self, model: &mut Model, gpu: &Gpu, data: &Dataset, _: usize) -> Result<()> {
        model.familiar = model.predictor(gpu)?.known_features(data)?.map(Familiar::Images);
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        matches!(model.familiar, None | Some(Familiar::Images(_)))
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let known = if let Some(Familiar::Images(known)) = &predictor.model.familiar { Some(known) } else { None };
        predictor.judged_by_features(examples, chosen, known, "image")
    }
}
