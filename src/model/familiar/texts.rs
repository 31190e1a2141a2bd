//! Unfamiliar texts: empty ones, and those with too many words that no training text had.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Caution;
use super::threshold::lowest_usual;
use crate::data::{Texts, WordRules, for_each_word, start_of};
use crate::parallel;

/// Only the start of a text is read, which is enough to tell its subject and its language.
const START_BYTES: usize = 500;
const MOST_WORDS: usize = 30_000;
/// A text with this share of known words is familiar, even where the training texts have no rare words at all.
const ENOUGH_KNOWN: f32 = 0.85;
/// The share of ordinary texts that may get a caution.
const FALSE_CAUTIONS: f64 = 0.03;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownWords {
    /// The CRC-32 of each word, ascending. Hashes keep rare words, such as names, from being read off the model.
    words: Vec<u32>,
    /// A text with a lower share of known words is unfamiliar.
    least_share: f32,
    #[serde(default)]
    rules: WordRules,
}

impl KnownWords {
    /// How many training texts the words are taken from.
    pub const REFERENCES: usize = 5000;

    pub fn fit(texts: &Texts, rules: WordRules, chosen: &[usize]) -> Self {
        let mut all = parallel::map(chosen, |&i| words_of(texts, i, rules));
        all.retain(|words| !words.is_empty());
        let mut texts_with = HashMap::<u32, usize>::new();
        all.iter().flatten().for_each(|&word| *texts_with.entry(word).or_default() += 1);
        let mut words = Vec::from_iter(texts_with.keys().copied());
        words.sort_unstable_by_key(|word| (std::cmp::Reverse(texts_with[word]), *word));
        words.truncate(MOST_WORDS);
        words.sort_unstable();
        // A word that only the text itself has would be unknown if that text were new.
        let is_known = |word: &u32| texts_with[word] > 1 && words.binary_search(word).is_ok();
        let least_share =
            lowest_usual(all.iter().map(|own| share(own, is_known)).collect(), FALSE_CAUTIONS).unwrap_or_default();
        Self { words, least_share: least_share.min(ENOUGH_KNOWN), rules }
    }

    pub fn cautions(&self, texts: &Texts, chosen: &[usize]) -> Vec<Option<Caution>> {
        let caution = |&i: &usize| {
            let own = words_of(texts, i, self.rules);
            if own.is_empty() {
                return Some(Caution::new("the text has no words", ""));
            }
            let known = share(&own, |word| self.words.binary_search(word).is_ok());
            let detail = || format!(": {:.0}% of its words are new", 100.0 * (1.0 - known));
            (known < self.least_share).then(|| Caution::new("the text is unlike those of training", detail()))
        };
        parallel::map(chosen, caution)
    }
}

/// The hashes of the distinct words at the start of a text. If that start is all markup, the whole text is read.
fn words_of(texts: &Texts, i: usize, rules: WordRules) -> Vec<u32> {
    let mut words = Vec::new();
    for bytes in [START_BYTES, usize::MAX] {
        for_each_word(start_of(texts.text(i), bytes), rules, |word, _| words.push(crc32fast::hash(word.as_bytes())));
        if !words.is_empty() {
            break;
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

fn share(words: &[u32], is_known: impl Fn(&u32) -> bool) -> f32 {
    words.iter().filter(|word| is_known(word)).count() as f32 / words.len() as f32
}
