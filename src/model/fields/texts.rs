//! A text is judged by its words.

use crate::Result;
use crate::data::{Dataset, Examples, Texts};
use crate::gpu::Gpu;
use crate::model::familiar::{Familiar, KnownWords, different_examples};
use crate::model::predictor::{Cautioned, Familiarity, Predictor};
use crate::model::saved::Model;

impl Familiarity for Texts {
    fn learn(&self, model: &mut Model, _: &Gpu, data: &Dataset, _: usize) -> Result<()> {
        let chosen = different_examples(data, KnownWords::REFERENCES);
        model.familiar = Some(Familiar::Texts(KnownWords::fit(self, data.word_rules, &chosen)));
        Ok(())
    }

    fn suits(&self, model: &Model) -> bool {
        matches!(model.familiar, None | Some(Familiar::Texts(_)))
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        let cautions = match &predictor.model.familiar {
            Some(Familiar::Texts(known)) => known.cautions(self, chosen),
            _ => vec![None; chosen.len()],
        };
        Ok((self.predict(predictor, examples, chosen)?, cautions))
    }
}
