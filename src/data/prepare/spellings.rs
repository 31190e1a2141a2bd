//! Terms that are strings of their own, rather than words of a vocabulary: a text's opening words, and the character
//! n-grams of its words. Saved models depend on these rules, so they must never change.

use std::ops::RangeInclusive;

use super::words::for_each_word;
use crate::data::dataset::WordRules;

const GRAM_LENGTHS: RangeInclusive<usize> = 2..=5;
/// Only this many words of a text are cut into n-grams. Short texts need them most, and a long text has enough words.
const MOST_WORDS: usize = 64;
/// Starts the term of a text's first words. No word contains it.
const OPENING: char = '^';

/// Visits the text's first word, its first two words, and the n-grams of each word with a space on either side.
pub(super) fn for_each_spelling(text: &str, rules: WordRules, mut visit: impl FnMut(&str)) {
    let mut opening = String::new();
    let mut count = 0;
    for_each_word(text, rules, |word, _| {
        count += 1;
        if count <= 2 {
            opening.extend([OPENING].into_iter().chain(word.chars()));
            visit(&opening);
        }
        if count <= MOST_WORDS {
            let padded = format!(" {word} ");
            let bounds = Vec::from_iter(padded.char_indices().map(|(at, _)| at).chain([padded.len()]));
            GRAM_LENGTHS.for_each(|len| bounds.windows(len + 1).for_each(|gram| visit(&padded[gram[0]..gram[len]])));
        }
    });
}

/// Whether a term of [`for_each_spelling`] is an n-gram.
pub(super) fn is_gram(spelling: &str) -> bool {
    !spelling.starts_with(OPENING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_gives_its_opening_and_the_grams_of_its_words() {
        let mut all = Vec::new();
        for_each_spelling("Où a", WordRules::Folded, |spelling| all.push(spelling.to_owned()));
        assert_eq!(all.join("|"), "^où| o|où|ù | où|où | où |^où^a| a|a | a ");
    }
}
