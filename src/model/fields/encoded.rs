//! Images and recordings are judged by the features that the model's encoder gives them.

use crate::Result;
use crate::data::{Dataset, Examples, Images, Recordings};
use crate::gpu::Gpu;
use crate::model::familiar::{Familiar, KnownFeatures, different_examples};
use crate::model::frozen::Frozen;
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

pub(crate) trait JudgedByFeatures {
    /// What a caution calls one example.
    fn noun(&self) -> &'static str;
}

impl JudgedByFeatures for Images {
    fn noun(&self) -> &'static str {
        "image"
    }
}

impl JudgedByFeatures for Recordings {
    fn noun(&self) -> &'static str {
        if self.sample_rate.is_some() { "sound" } else { "series" }
    }
}

impl<F: JudgedByFeatures> Familiarity for F {
    fn learn(&self, model: &mut Model, gpu: &Gpu, data: &Dataset, _: usize) -> Result<()> {
        let chosen = different_examples(data, KnownFeatures::REFERENCES);
        let mut features = Vec::new();
        model.predictor(gpu)?.blend(&data.examples, &chosen, Some(&mut features))?;
        model.familiar =
            KnownFeatures::fit(&features, model.trunk.as_ref().map_or(1, Frozen::stages)).map(Familiar::Features);
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        matches!(model.familiar, None | Some(Familiar::Features(_)))
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let Some(Familiar::Features(known)) = &predictor.model.familiar else {
            return Ok((self.predict(predictor, examples, chosen)?, vec![None; chosen.len()]));
        };
        let mut features = Vec::new();
        Ok((predictor.by_own_blend(examples, chosen, Some(&mut features))?, known.cautions(&features, self.noun())))
    }
}
