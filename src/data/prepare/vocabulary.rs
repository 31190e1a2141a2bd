//! The words that a model knows, and the two forms that it reads a text in: sentences, and a bag of terms.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Entry;
use super::spellings::{for_each_spelling, is_gram};
use super::words::for_each_word;
use crate::data::dataset::WordRules;
use crate::parallel;

/// The known words, ordered by how many texts contain them. A word's id is its index, and all unknown words share the
/// id after the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredWords", into = "StoredWords")]
pub struct Vocabulary {
    words: Arc<[String]>,
    ids: Arc<HashMap<String, u32>>,
    rules: WordRules,
}

/// What a saved model holds of a [`Vocabulary`].
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredWords {
    InLowerCase(Vec<String>),
    WithRules { words: Vec<String>, rules: WordRules },
}

impl From<StoredWords> for Vocabulary {
    fn from(stored: StoredWords) -> Self {
        match stored {
            StoredWords::InLowerCase(words) => Self::new(words, WordRules::LowerCase),
            StoredWords::WithRules { words, rules } => Self::new(words, rules),
        }
    }
}

impl From<Vocabulary> for StoredWords {
    fn from(Vocabulary { words, rules, .. }: Vocabulary) -> Self {
        Self::WithRules { words: words.to_vec(), rules }
    }
}

impl Vocabulary {
    pub(crate) fn new(words: Vec<String>, rules: WordRules) -> Self {
        Self { ids: Arc::new(words.iter().cloned().zip(0..).collect()), words: words.into(), rules }
    }

    /// Keeps the `most` words that occur in the largest number of texts.
    pub(crate) fn fit<'a>(texts: impl IntoIterator<Item = &'a str>, rules: WordRules, most: usize) -> Self {
        let split = |text: &str| {
            // One string for all of a text's words saves an allocation per word.
            let mut joined = String::new();
            let mut ends = vec![0];
            for_each_word(text, rules, |word, _| {
                joined.push_str(word);
                ends.push(joined.len());
            });
            (joined, ends)
        };
        let mut frequencies = DocumentFrequencies::default();
        for (index, (joined, ends)) in split_in_parallel(&Vec::from_iter(texts), split).enumerate() {
            ends.windows(2).for_each(|bounds| frequencies.add(&joined[bounds[0]..bounds[1]], index));
        }
        Self::new(frequencies.commonest(most, 1).into_iter().map(|(word, _)| word).collect(), rules)
    }

    /// The known words, in the order of their ids.
    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }

    /// The ids of each sentence's words. A sentence of more than `longest` words is cut into several.
    pub(crate) fn sentences(&self, text: &str, longest: usize) -> Vec<Vec<u32>> {
        let mut sentences: Vec<Vec<u32>> = Vec::new();
        for_each_word(text, self.rules, |word, starts| {
            let id = self.id(word).unwrap_or(self.words().len() as u32);
            match sentences.last_mut() {
                Some(last) if !starts && last.len() < longest => last.push(id),
                Some(_) | None => sentences.push(vec![id]),
            }
        });
        sentences
    }

    fn id(&self, word: &str) -> Option<u32> {
        self.ids.get(word).copied()
    }

    /// Visits each known word, and each pair of known words that are neighbours within a sentence.
    fn for_each_term(&self, text: &str, mut visit: impl FnMut(Term)) {
        let mut previous = None;
        for_each_word(text, self.rules, |word, starts| {
            let id = self.id(word);
            id.into_iter().for_each(|id| visit((id, None)));
            previous.filter(|_| !starts && id.is_some()).into_iter().for_each(|first| visit((first, id)));
            previous = id;
        });
    }
}

/// The id of a word, and of the next one if the term is a pair.
type Term = (u32, Option<u32>);

/// Words and pairs of words, and perhaps character n-grams, weighted by tf-idf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredTerms", into = "StoredTerms")]
pub struct Terms {
    stored: Arc<StoredTerms>,
    columns: Arc<HashMap<Term, u32>>,
    spelling_columns: Arc<HashMap<String, u32>>,
}

/// What a saved model holds of [`Terms`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredTerms {
    words: Vocabulary,
    /// Each column's term, and how many texts held it.
    terms: Vec<(Term, u32)>,
    /// How many texts the terms were counted in.
    texts: u32,
    /// The columns after the `terms`: the openings of texts and character n-grams, and how many texts held each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spellings: Vec<(String, u32)>,
}

impl From<StoredTerms> for Terms {
    fn from(stored: StoredTerms) -> Self {
        let columns = stored.terms.iter().map(|&(term, _)| term).zip(0..).collect();
        let spellings = stored.spellings.iter().map(|(spelling, _)| spelling.clone());
        let spelling_columns = Arc::new(spellings.zip(stored.terms.len() as u32..).collect());
        Self { stored: Arc::new(stored), columns: Arc::new(columns), spelling_columns }
    }
}

impl From<Terms> for StoredTerms {
    fn from(terms: Terms) -> Self {
        Arc::unwrap_or_clone(terms.stored)
    }
}

impl Terms {
    /// Keeps the `most` terms that occur in the largest number of texts. A term that occurs in only one text is left
    /// out, since it cannot link that text to another.
    pub(crate) fn fit(texts: &[&str], rules: WordRules, most: usize) -> Self {
        let words = Vocabulary::fit(texts.iter().copied(), rules, most);
        let mut frequencies = DocumentFrequencies::default();
        let split = |text: &str| {
            let mut terms = Vec::new();
            words.for_each_term(text, |term| terms.push(term));
            terms
        };
        for (index, terms) in split_in_parallel(texts, split).enumerate() {
            terms.iter().for_each(|term| frequencies.add(term, index));
        }
        let terms = frequencies.commonest(most, 2);
        // Words are ranked by frequency as terms are, so the words that no kept term uses are the last ones, and can be
        // cut off.
        let needed = terms.iter().map(|&((first, second), _)| first.max(second.unwrap_or(0)) as usize + 1).max();
        let words = Vocabulary::new(words.words()[..needed.unwrap_or(0)].to_vec(), rules);
        StoredTerms { words, terms, texts: texts.len() as u32, spellings: Vec::new() }.into()
    }

    /// Like [`Self::fit`], but half of the terms may be character n-grams, and the openings of texts.
    pub(crate) fn with_spellings(texts: &[&str], rules: WordRules, most: usize) -> Self {
        let mut frequencies = DocumentFrequencies::default();
        for (index, text) in texts.iter().enumerate() {
            for_each_spelling(text, rules, |spelling| frequencies.add(spelling, index));
        }
        StoredTerms { spellings: frequencies.commonest(most / 2, 2), ..Self::fit(texts, rules, most / 2).into() }.into()
    }

    pub(crate) fn has_spellings(&self) -> bool {
        !self.stored.spellings.is_empty()
    }

    /// The number of terms.
    pub(crate) fn len(&self) -> usize {
        self.stored.terms.len() + self.stored.spellings.len()
    }

    /// Whether there are no terms.
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `(1 + ln count) * (1 + ln(texts / texts with the term))` for each term of a text, scaled to length 1. If there
    /// are spellings, each kind of term gets a fixed share of that length, however many of its terms the text has.
    pub(crate) fn bag(&self, text: &str) -> Vec<Entry> {
        let Self { stored, columns, spelling_columns } = self;
        let [mut words, mut grams, mut openings] = [const { Vec::<u32>::new() }; 3];
        stored.words.for_each_term(text, |term| words.extend(columns.get(&term)));
        if !self.has_spellings() {
            return self.weighted(words, 1.0);
        }
        for_each_spelling(text, stored.words.rules, |it| {
            if is_gram(it) { &mut grams } else { &mut openings }.extend(spelling_columns.get(it))
        });
        [self.weighted(words, 0.3), self.weighted(grams, 0.64), self.weighted(openings, 0.06)].concat()
    }

    /// The tf-idf weights of the columns that were `found`, whose squares add up to `squared_length`.
    fn weighted(&self, mut found: Vec<u32>, squared_length: f32) -> Vec<Entry> {
        let StoredTerms { terms, spellings, texts, .. } = &*self.stored;
        found.sort_unstable();
        let entry = |run: &[u32]| {
            let column = run[0] as usize;
            let holders = terms.get(column).map_or_else(|| spellings[column - terms.len()].1, |term| term.1);
            let rarity = (*texts as f32 + 1.0) / (holders as f32 + 1.0);
            Entry { column: run[0], value: (1.0 + (run.len() as f32).ln()) * (1.0 + rarity.ln()) }
        };
        let mut bag: Vec<_> = found.chunk_by(u32::eq).map(entry).collect();
        let length = (bag.iter().map(|entry| entry.value * entry.value).sum::<f32>() / squared_length).sqrt();
        bag.iter_mut().for_each(|entry| entry.value /= length);
        bag
    }
}

/// Applies `split` to each text in parallel, keeping their order. Only a few texts are split at a time, so that their
/// results take little memory.
fn split_in_parallel<T: Send>(texts: &[&str], split: impl Fn(&str) -> T + Sync) -> impl Iterator<Item = T> {
    const TEXTS_AT_ONCE: usize = 256;
    texts.chunks(TEXTS_AT_ONCE).flat_map(move |chunk| parallel::map(chunk, |text| split(text)))
}

/// For each word or term, how many texts contain it, and the index of the last such text. That index keeps a text from
/// being counted twice.
#[derive(Default)]
struct DocumentFrequencies<K>(HashMap<K, (u32, usize)>);

impl<K: Hash + Ord> DocumentFrequencies<K> {
    fn add<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(&mut self, key: &Q, text: usize)
    where
        K: std::borrow::Borrow<Q>,
    {
        match self.0.get_mut(key) {
            Some((count, last)) => *count += u32::from(std::mem::replace(last, text) != text),
            None => drop(self.0.insert(key.to_owned(), (1, text))),
        }
    }

    /// The `most` frequent keys, among those that at least `least` texts contain. Ties are broken by key, so the result
    /// does not depend on the order of the hash map.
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
        let vocabulary = Vocabulary::fit(TEXTS, WordRules::Folded, 3);
        assert_eq!(vocabulary.words(), ["good", "not", "!"]);
        assert_eq!(vocabulary.sentences("Not so good at all. Good!", 3), [&[1, 3, 0][..], &[3, 3], &[0, 2]]);
    }

    #[test]
    fn a_bag_holds_shared_words_and_pairs_and_survives_saving() {
        let terms = Terms::fit(&TEXTS, WordRules::Folded, 100);
        let saved: Terms = serde_json::from_str(&serde_json::to_string(&terms).unwrap()).unwrap();
        assert_eq!(saved.stored.terms, [((0, None), 3), ((1, None), 2), ((1, Some(0)), 2)]);
        let values: Vec<_> = saved.bag("Not good. Good?").iter().map(|entry| entry.value).collect();
        let expected = [1.0 + 2f32.ln(), 1.0 + (4f32 / 3.0).ln(), 1.0 + (4f32 / 3.0).ln()];
        let length = expected.iter().map(|value| value * value).sum::<f32>().sqrt();
        assert!(values.len() == 3 && values.iter().zip(expected).all(|(got, want)| (got - want / length).abs() < 1e-6));
        assert_eq!(saved.bag("Not. Good").len(), 2);
        assert!(saved.bag("unheard of").is_empty());
    }
}
