//! The parts of a text are its words, and the background is the text without them.

use std::collections::HashMap;

use unicode_segmentation::UnicodeSegmentation;

use super::divisible::{Divided, Divisible};
use crate::algorithms::shapley::{Mix, Walks};
use crate::data::{Examples, Texts, WordRules, excerpt, for_each_word};
use crate::model::Model;

/// A text with more different words than this is cut into that many phrases. The second limit is for a pretrained
/// encoder, which is a thousand times slower than a model of terms.
const MOST_PARTS: [usize; 2] = [400, 24];
const MOST_WALKS: usize = 12;
const NAME_CHARS: usize = 80;

impl Divisible for Texts {
    fn divide<'a>(&'a self, model: &Model, example: usize) -> Option<Divided<'a>> {
        let whole = self.text(example);
        let pieces = Vec::from_iter(excerpt(whole, whole.len()).split_word_bounds().map(String::from));
        let most_parts = MOST_PARTS[usize::from(model.is_slow_on_texts())];
        let (names, owners) = parts(&pieces, most_parts);
        let pairs = (most_parts / names.len().max(1)).clamp(1, MOST_WALKS / 2);
        let mixed = move |mix: &Mix| {
            let is_kept = |owner: &Option<usize>| owner.map_or(mix.is_real.contains(&true), |part| mix.is_real[part]);
            let kept = pieces.iter().zip(&owners).map(|(piece, owner)| if is_kept(owner) { piece } else { " " });
            Examples::texts([String::from_iter(kept)])
        };
        Some(Divided { walks: Walks::new(names.len(), 1, 2 * pairs), names, mixed: Box::new(mixed) })
    }

    /// Without a pretrained encoder, a model's features of a text are little more than its prediction.
    fn telling_words(&self, model: &Model, example: usize) -> Option<Vec<String>> {
        (!model.is_slow_on_texts()).then(|| words_of(self.text(example)))
    }
}

fn words_of(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_word(text, WordRules::LowerCase, |word, _| words.push(word.to_owned()));
    words
}

/// The names of a text's parts, and the part that each of its `pieces` belongs to. Spaces and most signs belong to none.
/// A word that recurs is one part.
fn parts(pieces: &[String], most_parts: usize) -> (Vec<String>, Vec<Option<usize>>) {
    let mut names = Vec::new();
    let mut numbers = HashMap::new();
    let owner = |piece: &String| {
        let words = Some(words_of(piece)).filter(|words| !words.is_empty())?;
        Some(*numbers.entry(words).or_insert_with(|| {
            names.push(piece.clone());
            names.len() - 1
        }))
    };
    let owners = Vec::from_iter(pieces.iter().map(owner));
    if names.len() <= most_parts {
        return (names, owners);
    }
    let phrase_len = pieces.len().div_ceil(most_parts);
    let names = pieces.chunks(phrase_len).map(|phrase| excerpt(&phrase.concat(), NAME_CHARS)).collect();
    (names, (0..pieces.len()).map(|piece| Some(piece / phrase_len)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_recurs_is_one_part_and_a_long_text_is_cut_into_phrases() {
        let pieces = Vec::from_iter("Late, very late again!".split_word_bounds().map(String::from));
        let (names, owners) = parts(&pieces, 4);
        assert_eq!(names, ["Late", "very", "again", "!"]);
        assert_eq!(Vec::from_iter(owners.into_iter().flatten()), [0, 1, 0, 2, 3]);
        assert_eq!(parts(&pieces, 2).0, ["Late, very", "late again!"]);
    }
}
