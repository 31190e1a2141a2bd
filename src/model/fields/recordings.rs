//! A recording is judged by its plain statistics, and then by the features that the model's encoder gives it.

use crate::Result;
use crate::data::{Dataset, Examples, Recordings};
use crate::gpu::Gpu;
use crate::model::familiar::{Familiar, KnownRecordings};
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

impl Familiarity for Recordings {
    fn learn(&self, model: &mut Model, gpu: &Gpu, data: &Dataset, _: usize) -> Result<()> {
        let features = model.predictor(gpu)?.known_features(data)?;
        model.familiar = Some(Familiar::Recordings(KnownRecordings::fit(self, features)));
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        matches!(model.familiar, None | Some(Familiar::Recordings(_)))
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let Some(Familiar::Recordings(known)) = &predictor.model.familiar else {
            return predictor.judged_by_features(examples, chosen, None, "");
        };
        let noun = if self.sample_rate.is_some() { "sound" } else { "series" };
        let (predictions, mut cautions) =
            predictor.judged_by_features(examples, chosen, known.features.as_ref(), noun)?;
        for (caution, &example) in cautions.iter_mut().zip(chosen) {
            *caution =
                known.caution(&self.each[example], self.channels, &predictor.model.schema.input).or(caution.take());
        }
        Ok((predictions, cautions))
    }
}
