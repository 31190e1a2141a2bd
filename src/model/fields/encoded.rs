//! Judging an example by the features that the model's encoder gives it.

use crate::Result;
use crate::data::{Dataset, Examples};
use crate::model::familiar::{KnownFeatures, different_examples};
use crate::model::frozen::Frozen;
use crate::model::predictor::{Cautioned, Predictor};

impl Predictor<'_> {
    /// What the model should keep of the features of its training `data`.
    pub(super) fn known_features(&self, data: &Dataset) -> Result<Option<KnownFeatures>> {
        let chosen = different_examples(data, KnownFeatures::REFERENCES);
        let mut features = Vec::new();
        self.outputs(self.own_blend(), &data.examples, &chosen, Some(&mut features))?;
        Ok(KnownFeatures::fit(&features, self.model.trunk.as_ref().map_or(1, Frozen::stages)))
    }

    /// Predictions, with a caution for each example that is unlike the `known` ones. `noun` names one example.
    pub(super) fn judged_by_features(
        &self,
        examples: &Examples,
        chosen: &[usize],
        known: Option<&KnownFeatures>,
        noun: &str,
    ) -> Result<Cautioned> {
        let mut features = Vec::new();
        let predictions = self.by_own_blend(examples, chosen, known.and(Some(&mut features)))?;
        Ok((predictions, known.map_or_else(|| vec![None; chosen.len()], |known| known.cautions(&features, noun))))
    }
}
