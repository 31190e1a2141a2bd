//! Finding the labeled examples that are most like another.

use std::collections::{BTreeSet, HashMap};

use crate::Result;
use crate::data::{Examples, SLOW_CHUNK_LEN};
use crate::metrics::ranked;
use crate::model::Model;

/// Gives a model's features of some examples.
pub(super) type Features<'a> = &'a dyn Fn(&Examples) -> Result<Vec<Vec<f32>>>;

/// Some labeled examples, ready to be searched.
pub(super) enum Index {
    /// Examples are alike if the model's features of them lie close together.
    Features(Vec<Vec<f32>>),
    /// Texts are alike if they share rare words, by the cosine of their sets of words under inverse document frequency.
    Words { texts_with: HashMap<String, Vec<usize>>, lengths: Vec<f64> },
}

impl Index {
    /// An index of the `chosen` ones of the `examples`.
    pub fn new(model: &Model, examples: &Examples, chosen: &[usize], features: Features) -> Result<Self> {
        let words = chosen.iter().map(|&example| examples.divisible().telling_words(model, example));
        let Some(texts) = words.collect::<Option<Vec<_>>>() else {
            let chunks = chosen.chunks(SLOW_CHUNK_LEN).map(|chunk| features(&examples.select(chunk)));
            return Ok(Self::Features(chunks.collect::<Result<Vec<_>>>()?.concat()));
        };
        let sets = Vec::from_iter(texts.into_iter().map(BTreeSet::from_iter));
        let mut texts_with = HashMap::<String, Vec<usize>>::new();
        for (text, words) in sets.iter().enumerate() {
            words.iter().for_each(|word| texts_with.entry(word.clone()).or_default().push(text));
        }
        let length = |words: &BTreeSet<String>| {
            words.iter().map(|word| squared_weight(&texts_with[word], sets.len())).sum::<f64>().sqrt()
        };
        Ok(Self::Words { lengths: sets.iter().map(length).collect(), texts_with })
    }

    /// For each of the `examples`, the positions in the index of up to `count` like it, the likest first.
    pub fn nearest(
        &self,
        model: &Model,
        examples: &Examples,
        count: usize,
        features: Features,
    ) -> Result<Vec<Vec<usize>>> {
        Ok(match self {
            Self::Features(known) => {
                let nearest = |own: Vec<f32>| {
                    let closeness =
                        |other: &Vec<f32>| -own.iter().zip(other).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>();
                    ranked(&Vec::from_iter(known.iter().map(closeness))).into_iter().take(count).collect()
                };
                features(examples)?.into_iter().map(nearest).collect()
            }
            Self::Words { texts_with, lengths } => {
                let nearest = |example: usize| {
                    let words =
                        BTreeSet::from_iter(examples.divisible().telling_words(model, example).unwrap_or_default());
                    let mut likeness = vec![0.0; lengths.len()];
                    for texts in words.iter().filter_map(|word| texts_with.get(word)) {
                        texts
                            .iter()
                            .for_each(|&text| likeness[text] += squared_weight(texts, lengths.len()) / lengths[text]);
                    }
                    ranked(&likeness).into_iter().take(count).filter(|&text| likeness[text] > 0.0).collect()
                };
                (0..examples.len()).map(nearest).collect()
            }
        })
    }
}

/// Of a word that these `texts` have, among this many in `all`.
fn squared_weight(texts: &[usize], all: usize) -> f64 {
    ((1 + all) as f64 / texts.len() as f64).ln().powi(2)
}
