//! The words that a model knows, and the two forms that it reads a text in: sentences, and a bag of terms.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Entry;
use super::words::for_each_word;

/// Words in order of how many texts hold them. A word's id is its place; all unknown words share the next id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary(Arc<(Vec<String>, HashMap<String, u32>)>);

impl From<Vec<String>> for Vocabulary {
    fn from(words: Vec<String>) -> Self {
        let ids = words.iter().cloned().zip(0..).collect();
        Self(Arc::new((words, ids)))
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words().to_vec()
    }
}

impl Vocabulary {
    /// The `most` words that the most texts hold.
    pub(crate) fn fit<'a>(texts: impl IntoIterator<Item = &'a str>, most: usize) -> Self {
        let split = |text: &str| {
            let (mut joined, mut ends) = (String::new(), vec![0]);
            for_each_word(text, |word, _| {
                joined.push_str(word);
                ends.push(joined.len());
            });
            (joined, ends)
        };
        let mut tally = Tally::default();
        for (index, (joined, ends)) in split_in_parallel(&Vec::from_iter(texts), split).enumerate() {
            ends.windows(2).for_each(|bounds| tally.add(&joined[bounds[0]..bounds[1]], index));
        }
        tally.commonest(most, 1).into_iter().map(|(word, _)| word).collect::<Vec<String>>().into()
    }

    /// The known words, in the order of their ids.
    pub(crate) fn words(&self) -> &[String] {
        &self.0.0
    }

    /// The ids of each sentence's words. A sentence of more than `longest` words is cut into several.
    pub(crate) fn sentences(&self, text: &str, longest: usize) -> Vec<Vec<u32>> {
        let mut sentences: Vec<Vec<u32>> = Vec::new();
        for_each_word(text, |word, starts| {
            let id = self.id(word).unwrap_or(self.words().len() as u32);
            match sentences.last_mut() {
                Some(last) if !starts && last.len() < longest => last.push(id),
                _ => sentences.push(vec![id]),
            }
        });
        sentences
    }

    fn id(&self, word: &str) -> Option<u32> {
        self.0.1.get(word).copied()
    }

    /// Each known word, and each pair of them that are neighbours within a sentence.
    fn for_each_term(&self, text: &str, mut visit: impl FnMut(Term)) {
        let mut previous = None;
        for_each_word(text, |word, starts| {
            let id = self.id(word);
            id.into_iter().for_each(|id| visit((id, None)));
            previous.filter(|_| !starts && id.is_some()).into_iter().for_each(|first| visit((first, id)));
            previous = id;
        });
    }
}

/// The id of a word, and of the next one if the term is a pair.
type Term = (u32, Option<u32>);

/// Words and pairs of words, weighted by tf-idf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredTerms", into = "StoredTerms")]
pub struct Terms(Arc<(StoredTerms, HashMap<Term, u32>)>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredTerms {
    words: Vocabulary,
    /// Each column's term, and how many texts held it.
    terms: Vec<(Term, u32)>,
    texts: u32,
}

impl From<StoredTerms> for Terms {
    fn from(stored: StoredTerms) -> Self {
        let columns = stored.terms.iter().map(|&(term, _)| term).zip(0..).collect();
        Self(Arc::new((stored, columns)))
    }
}

impl From<Terms> for StoredTerms {
    fn from(terms: Terms) -> Self {
        terms.0.0.clone()
    }
}

impl Terms {
    /// The `most` terms that the most texts hold. One that a single text holds says nothing about another.
    pub(crate) fn fit(texts: &[&str], most: usize) -> Self {
        let (words, mut tally) = (Vocabulary::fit(texts.iter().copied(), most), Tally::default());
        let split = |text: &str| {
            let mut terms = Vec::new();
            words.for_each_term(text, |term| terms.push(term));
            terms
        };
        for (index, terms) in split_in_parallel(texts, split).enumerate() {
            terms.iter().for_each(|term| tally.add(term, index));
        }
        let terms = tally.commonest(most, 2);
        // Words are in the same order as terms, so those that no term needs are the last ones.
        let needed = terms.iter().map(|&((first, second), _)| first.max(second.unwrap_or(0)) as usize + 1).max();
        let words = words.words()[..needed.unwrap_or(0)].to_vec().into();
        StoredTerms { words, terms, texts: texts.len() as u32 }.into()
    }

    /// The number of terms.
    pub(crate) fn len(&self) -> usize {
        self.0.0.terms.len()
    }

    /// Whether there is none.
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `(1 + ln count) * (1 + ln(texts / texts with the term))` for each term of a text, scaled to length 1.
    pub(crate) fn bag(&self, text: &str) -> Vec<Entry> {
        let ((stored, columns), mut found) = (&*self.0, Vec::<u32>::new());
        stored.words.for_each_term(text, |term| found.extend(columns.get(&term)));
        found.sort_unstable();
        let entry = |run: &[u32]| {
            let rarity = (stored.texts as f32 + 1.0) / (stored.terms[run[0] as usize].1 as f32 + 1.0);
            Entry { column: run[0], value: (1.0 + (run.len() as f32).ln()) * (1.0 + rarity.ln()) }
        };
        let mut bag: Vec<_> = found.chunk_by(u32::eq).map(entry).collect();
        let length = bag.iter().map(|entry| entry.value * entry.value).sum::<f32>().sqrt();
        bag.iter_mut().for_each(|entry| entry.value /= length);
        bag
    }
}

/// What `split` makes of each text, in order. Threads share a few texts at a time, so that little is held at once.
fn split_in_parallel<T: Send>(texts: &[&str], split: impl Fn(&str) -> T + Sync) -> impl Iterator<Item = T> {
    const TEXTS_AT_ONCE: usize = 256;
    texts.chunks(TEXTS_AT_ONCE).flat_map(move |chunk| chunk.par_iter().map(|text| split(text)).collect::<Vec<_>>())
}

/// For each key, how many texts hold it and which was the last.
#[derive(Default)]
struct Tally<K>(HashMap<K, (u32, usize)>);

impl<K: Hash + Ord> Tally<K> {
    fn add<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(&mut self, key: &Q, text: usize)
    where
        K: std::borrow::Borrow<Q>,
    {
        match self.0.get_mut(key) {
            Some(seen) => *seen = (seen.0 + u32::from(seen.1 != text), text),
            None => drop(self.0.insert(key.to_owned(), (1, text))),
        }
    }

    /// Up to `most` keys that `least` texts or more hold. Ties go by key, so the order of the map does not matter.
    fn commonest(self, most: usize, least: u32) -> Vec<(K, u32)> {
        let counts = self.0.into_iter().map(|(key, (count, _))| (key, count));
        let mut counts: Vec<_> = counts.filter(|&(_, count)| count >= least).collect();
        counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        counts.truncate(most);
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [&str; 3] = ["Not good. Good grief!", "not good at all", "Good, good, good"];

    #[test]
    fn words_rank_by_texts_and_long_sentences_are_cut() {
        let vocabulary = Vocabulary::fit(TEXTS, 3);
        assert_eq!(vocabulary.words(), ["good", "not", "!"]);
        assert_eq!(vocabulary.sentences("Not so good at all. Good!", 3), [&[1, 3, 0][..], &[3, 3], &[0, 2]]);
    }

    #[test]
    fn a_bag_holds_shared_words_and_pairs_and_survives_saving() {
        let terms = Terms::fit(&TEXTS, 100);
        let saved: Terms = serde_json::from_str(&serde_json::to_string(&terms).unwrap()).unwrap();
        assert_eq!(saved.0.0.terms, [((0, None), 3), ((1, None), 2), ((1, Some(0)), 2)]);
        let values: Vec<_> = saved.bag("Not good. Good?").iter().map(|entry| entry.value).collect();
        let expected = [1.0 + 2f32.ln(), 1.0 + (4f32 / 3.0).ln(), 1.0 + (4f32 / 3.0).ln()];
        let length = expected.iter().map(|value| value * value).sum::<f32>().sqrt();
        assert!(values.len() == 3 && values.iter().zip(expected).all(|(got, want)| (got - want / length).abs() < 1e-6));
        assert_eq!(saved.bag("Not. Good").len(), 2);
        assert!(saved.bag("unheard of").is_empty());
    }
}
