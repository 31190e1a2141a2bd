//! Near-copies of a text: the same one with other case, spacing or punctuation, or with a few words added or changed.
//! Texts are compared by the share of their words and word pairs that they have in common (the Jaccard index).

use super::compared::{Compared, FEWEST_DIFFERENT};
use super::search::{Pair, Sketches, near_pairs};
use crate::Key;
use crate::data::dataset::{Input, Texts, WordRules, start_of};
use crate::data::prepare::for_each_word;
use crate::parallel;

/// Only this many bytes of a text are read.
const MOST_BYTES: usize = 1 << 13;
/// A text keeps only its smallest hashes, which are a random sample of its words and pairs (MinHash).
const MOST_HASHES: usize = 128;

/// For each text, the hashes of its words and word pairs, ascending.
struct Shingles(Vec<Vec<u32>>);

impl Shingles {
    fn new(texts: &Texts, chosen: &[usize]) -> Self {
        let shingles = |&i: &usize| {
            let mut hashes = Vec::new();
            let mut previous = None;
            for_each_word(start_of(texts.text(i), MOST_BYTES), WordRules::LowerCase, |word, _| {
                if !matches!(word, "!" | "?") {
                    let own = Key(0).named(word);
                    hashes.push(own.0 as u32);
                    hashes.extend(previous.replace(own).map(|previous| previous.at(own.0 as usize).0 as u32));
                }
            });
            hashes.sort_unstable();
            hashes.dedup();
            hashes[..hashes.len().min(MOST_HASHES)].to_vec()
        };
        Self(parallel::map(chosen, shingles))
    }
}

impl Sketches for Shingles {
    const NEAR: f32 = 0.33;
    const SAME: f32 = 0.1;
    const ISOLATION: f32 = 2.5;

    fn len(&self) -> usize {
        self.0.len()
    }

    /// The least hash under each of two shuffles. Two texts agree on either with a chance that is their Jaccard index.
    fn key(&self, i: usize, order: usize) -> u64 {
        let least = |shuffle: usize| {
            let factor = Key(0).at(2 * order + shuffle).0 | 1;
            self.0[i].iter().map(|&hash| u64::from(hash).wrapping_mul(factor) >> 32).min().unwrap_or(0)
        };
        least(0) << 32 | least(1)
    }

    fn distance(&self, a: usize, b: usize) -> f32 {
        let (a, b) = (&self.0[a], &self.0[b]);
        let mut in_a = 0;
        let mut in_b = 0;
        let mut shared = 0;
        let mut all = 0;
        while all < MOST_HASHES && (in_a < a.len() || in_b < b.len()) {
            let [own, other] = [a.get(in_a), b.get(in_b)].map(|hash| hash.map_or(u64::MAX, |&hash| hash.into()));
            in_a += usize::from(own <= other);
            in_b += usize::from(other <= own);
            shared += usize::from(own == other);
            all += 1;
        }
        1.0 - shared as f32 / all.max(1) as f32
    }
}

impl Compared for Texts {
    fn near_copies(&self, _: &Input, _: &[usize], _: &[Vec<usize>], different: &[usize]) -> Option<Vec<Pair>> {
        (different.len() >= FEWEST_DIFFERENT).then(|| near_pairs(&Shingles::new(self, different), 1.0))
    }
}
