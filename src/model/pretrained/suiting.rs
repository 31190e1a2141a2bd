//! Which pretrained encoder suits which data.

use super::weights::{Medium, Pretrained};
use crate::data::{Dataset, Examples, Images, Recordings};
use crate::gpu::Budget;
use crate::model::frozen::Frozen;
use crate::nn::WHISPER_TOKENS_A_SECOND;
use crate::settings::{PRETRAINED, TEXT};
use crate::{Error, Result};

impl Pretrained {
    /// The encoder that `auto` means for this data. Without `minds_texts`, all texts get the one for English.
    pub(crate) fn usual_for(data: &Dataset, minds_texts: bool) -> Result<Self> {
        match &data.examples {
            Examples::Images(_) => Self::for_images(),
            Examples::Texts(_) | Examples::Mixed(_) if minds_texts => {
                Self::to_learn_from(&data.examples, data.schema.class_names().len())
            }
            Examples::Texts(_) | Examples::Mixed(_) => Self::for_texts(),
            Examples::Recordings(Recordings { sample_rate: Some(_), .. }) => Self::for_sounds(),
            other => Err(has_no_encoder(other)),
        }
    }

    /// The encoder whose features training learns from.
    pub(crate) fn frozen(&self, data: &Dataset, budget: Budget) -> Result<Frozen> {
        self.require_suited(data)?;
        match &data.examples {
            Examples::Images(images) => self.for_size(images.size, 1, Self::STAGES),
            Examples::Recordings(_) => self.for_any_rate(),
            _ => self.for_budget(budget),
        }
    }

    pub(crate) fn require_suited(&self, data: &Dataset) -> Result<()> {
        self.require(match &data.examples {
            Examples::Images(_) => Medium::Images,
            Examples::Texts(_) | Examples::Mixed(_) => Medium::Texts,
            Examples::Recordings(Recordings { sample_rate: Some(_), .. }) => Medium::Sounds,
            other => return Err(has_no_encoder(other)),
        })
    }

    /// About how many tokens a transformer makes of each of these examples. `None` for a ResNet.
    pub(crate) fn tokens_per_example(&self, examples: &Examples, budget: Budget) -> Option<usize> {
        if let Some(sounds @ &Recordings { sample_rate: Some(rate), .. }) = examples.get() {
            return Some(sounds.usual_len().div_ceil(rate as usize) * WHISPER_TOKENS_A_SECOND);
        }
        let of_texts = || Some(self.tokens(budget)?.mean_estimate(examples));
        examples.get::<Images>().map_or_else(of_texts, |images| self.patches(images.size))
    }
}

fn has_no_encoder(examples: &Examples) -> Error {
    let problem = format!("{PRETRAINED} is for images, texts and sounds, not for {}", examples.field().kind_in_words());
    Error::input(format!("{problem}; name a column of texts with {TEXT}, or leave it out"))
}
