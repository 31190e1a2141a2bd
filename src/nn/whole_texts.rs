//! Training sees a window of each text's sentences; prediction takes the mean over all of them.

use super::preprocessing::{Preprocessing, SENTENCE_LEN, WINDOW};
use super::{Inputs, Network, Weights};
use crate::autograd::Tensor;
use crate::data::{Examples, Texts, Vocabulary};
use crate::{Error, Result};

const WINDOWS_AT_ONCE: usize = 32;

impl Network {
    /// The `chosen` examples, if they are texts, padded to `len`. A text may be huge, so the filler is empty texts
    /// rather than repeats. A transformer gets no filler, as it pads its own batches of tokens.
    pub(super) fn padded_texts(&self, examples: &Examples, chosen: &[usize], len: usize) -> Option<Examples> {
        let texts = examples.get::<Texts>()?;
        let len = if let Preprocessing::Tokens(_) = self.preprocessing { chosen.len() } else { len };
        Some(Examples::texts(chosen.iter().map(|&i| texts.text(i)).chain(std::iter::repeat("")).take(len)))
    }

    /// The mean features of each text's sentences. All sentences go through the encoder as one stream, in pieces of a
    /// fixed size. So a text's features do not depend on the rest of its batch, and a long text needs no more device
    /// memory than a short one.
    pub(super) fn whole_texts(
        &self,
        weights: &Weights,
        vocabulary: &Vocabulary,
        examples: &Examples,
        chosen: &[usize],
    ) -> Result<Tensor> {
        let Some(all) = examples.get::<Texts>() else {
            return Err(Error::input("the model was trained on texts, but these examples are not texts"));
        };
        let texts = Vec::from_iter(chosen.iter().map(|&i| all.text(i)));
        let width = self.encoder.shape()[2];
        let piece_len = WINDOW * self.piece_len().min(WINDOWS_AT_ONCE);
        let mut stream = texts.iter().enumerate().flat_map(|(owner, text)| {
            let sentences = vocabulary.sentences(text, SENTENCE_LEN);
            let share = (sentences.len() as f64).recip();
            sentences.into_iter().map(move |sentence| ((owner, share), sentence))
        });
        let members = weights.members();
        let mut means = vec![0.0; members * texts.len() * width];
        loop {
            let (owners, mut sentences): (Vec<_>, Vec<_>) = stream.by_ref().take(piece_len).unzip();
            if owners.is_empty() {
                let means: Vec<_> = means.into_iter().map(|mean| mean as f32).collect();
                return Tensor::new(&self.gpu, &means, &[members, texts.len(), width]);
            }
            sentences.resize(piece_len, Vec::new());
            let features = self.encoder.encode(weights, &Inputs::Sentences(sentences))?.features.to_vec()?;
            for (means, features) in means.chunks_mut(texts.len() * width).zip(features.chunks(piece_len * width)) {
                for (&(owner, share), own) in owners.iter().zip(features.chunks(width)) {
                    let mean = means[owner * width..].iter_mut();
                    mean.zip(own).for_each(|(mean, &value)| *mean += share * f64::from(value));
                }
            }
        }
    }
}
