//! Which pretrained encoder suits which data.

use super::weights::Pretrained;
use crate::data::{Dataset, Examples, Images};
use crate::gpu::Budget;
use crate::model::frozen::Frozen;
use crate::settings::{PRETRAINED, TEXT};
use crate::{Error, Result};

impl Pretrained {
    /// The encoder that `auto` means for these examples. Without `minds_language`, texts are assumed to be English.
    pub(crate) fn usual_for(examples: &Examples, minds_language: bool) -> Result<Self> {
        match examples {
            Examples::Images(_) => Self::for_images(),
            Examples::Texts(texts) if minds_language => Self::for_language_of(texts),
            Examples::Texts(_) => Self::for_texts(),
            other => Err(has_no_encoder(other)),
        }
    }

    /// The encoder whose features training learns from.
    pub(crate) fn frozen(&self, data: &Dataset, budget: Budget) -> Result<Frozen> {
        self.require_suited(data)?;
        let Some(images) = data.examples.get::<Images>() else { return self.for_budget(budget) };
        self.for_size(images.size, 1, Self::STAGES)
    }

    pub(crate) fn require_suited(&self, data: &Dataset) -> Result<()> {
        match (&data.examples, self.reads_texts()) {
            (Examples::Images(_), false) | (Examples::Texts(_), true) => Ok(()),
            (Examples::Images(_) | Examples::Texts(_), _) => Err(self.unsuited()),
            (other, _) => Err(has_no_encoder(other)),
        }
    }

    /// About how many tokens a transformer makes of each of these examples. `None` for a ResNet.
    pub(crate) fn tokens_per_example(&self, examples: &Examples, budget: Budget) -> Option<usize> {
        let of_texts = || Some(self.tokens(budget)?.mean_estimate(examples));
        examples.get::<Images>().map_or_else(of_texts, |images| self.patches(images.size))
    }
}

fn has_no_encoder(examples: &Examples) -> Error {
    let problem = format!("{PRETRAINED} is for images and texts, not for {}", examples.field().kind_in_words());
    Error::input(format!("{problem}; name a column of texts with {TEXT}, or leave it out"))
}
