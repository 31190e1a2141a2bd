//! The words that lead a model of texts to each class, or to a high or a low number.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::sample::Sample;
use crate::Result;
use crate::data::{TextField, WordRules, for_each_word};
use crate::metrics::ranked;
use crate::model::{Predictions, Predictor};

const FEWEST_TEXTS: usize = 3;
const MOST_CLASSES: usize = 100;
const CANDIDATES: usize = 20;
const SHOWN: usize = 10;
/// A word is a candidate if it lies this many standard deviations from what chance would give.
const LEAST_DEVIATIONS: f64 = 1.5;

/// A class's candidates are the words whose texts the model most often assigns to that class. A word may only correlate
/// with the real cause, so it is shown only if the word alone also leads to that class.
pub(super) fn section(predictor: &Predictor, Sample { data, predictions }: &Sample) -> Result<Value> {
    let joined = data.examples.text_field(TextField::Joined);
    let [texts] = joined.text_columns() else { return Ok(Value::Null) };
    let leanings = |predictions: &Predictions| predictor.model.pictured().leanings(predictor.model, predictions);
    let (names, of_texts) = leanings(predictions);
    let mut texts_with = BTreeMap::<String, Vec<usize>>::new();
    for (i, text) in texts.iter().enumerate() {
        let mut words = BTreeSet::new();
        // The words are shown as people spell them, and the model folds them itself.
        for_each_word(text, WordRules::LowerCase, |word, _| _ = words.insert(word.to_owned()));
        words.into_iter().for_each(|word| texts_with.entry(word).or_default().push(i));
    }
    let words = Vec::from_iter(texts_with.into_iter().filter(|(_, own)| own.len() >= FEWEST_TEXTS));
    let usual = |all: &[Vec<f64>], class: usize| all.iter().map(|it| it[class]).sum::<f64>() / all.len() as f64;
    let candidates_of = |class: usize| {
        let (mean, std) = crate::data::mean_and_std(&Vec::from_iter(of_texts.iter().map(|it| it[class])));
        let deviations = |(_, own): &(String, Vec<usize>)| {
            own.iter().map(|&i| of_texts[i][class] - mean).sum::<f64>() / (own.len() as f64).sqrt() / std.max(1e-12)
        };
        let deviations = Vec::from_iter(words.iter().map(deviations));
        let leading =
            ranked(&deviations).into_iter().take(CANDIDATES).filter(|&word| deviations[word] > LEAST_DEVIATIONS);
        Vec::from_iter(leading.map(|word| (class, &words[word].0)))
    };
    let candidates = Vec::from_iter((0..names.len().min(MOST_CLASSES)).flat_map(candidates_of));
    if candidates.is_empty() {
        return Ok(Value::Null);
    }
    let (_, alone) = leanings(&predictor.predict(&data.examples.filled_with(candidates.iter().map(|(_, word)| word)))?);
    let row = |(class, name): (usize, &String)| {
        let least = usual(&alone, class);
        let own = candidates.iter().zip(&alone).filter(|((own, _), chances)| *own == class && chances[class] >= least);
        let own = Vec::from_iter(own.map(|((_, word), _)| word).take(SHOWN));
        (!own.is_empty()).then(|| json!([name, own]))
    };
    Ok(names.iter().enumerate().filter_map(row).collect())
}
