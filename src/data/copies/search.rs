//! The search for pairs of nearly equal examples, for any kind of example.
//!
//! Comparing all pairs would take quadratic time. So the examples are sorted by several random keys on which
//! near-copies tend to agree (locality-sensitive hashing), and each is compared only with the next few.

use std::sync::OnceLock;

use crate::Key;
use crate::ordering::OrderBy;
use crate::parallel;

/// Up to this many examples, all pairs are compared.
const MOST_FOR_ALL_PAIRS: usize = 500;
/// How many times the examples are sorted, each time by another key.
pub const ORDERS: usize = 8;
/// In each order, an example is compared with this many that follow it.
const WINDOW: usize = 6;
/// An example's background is the distance within which an eighth of the others lie. Where not all pairs are compared,
/// it is estimated from this many others.
const LANDMARKS: usize = 24;
const BACKGROUND_DIVISOR: usize = 8;

/// A summary of some examples, from which it is quick to tell how alike two of them are.
pub trait Sketches: Sync {
    /// Examples that are further apart than this are never copies.
    const NEAR: f32;
    /// Examples that are this close are left out of a background, as they may be copies themselves.
    const SAME: f32;
    /// Copies are at least this many times closer to each other than to their background. Without this rule, a data set
    /// in which everything looks alike would consist of copies.
    const ISOLATION: f32;

    fn len(&self) -> usize;

    /// The key by which example `i` is sorted in one of the [`ORDERS`].
    fn key(&self, i: usize, order: usize) -> u64;

    /// 0 for equal examples, and about 1 for unrelated ones.
    fn distance(&self, a: usize, b: usize) -> f32;

    /// A quick test that rules out most pairs without computing their [`distance`](Self::distance).
    fn may_be_near(&self, _: usize, _: usize) -> bool {
        true
    }
}

/// Two examples that are near each other.
pub struct Pair {
    pub examples: [usize; 2],
    /// Their distance, as a multiple of the largest at which they would be copies.
    pub reach: f32,
}

/// The pairs whose [`reach`](Pair::reach) is at most `most_reach`, each once.
pub fn near_pairs<S: Sketches>(sketches: &S, most_reach: f32) -> Vec<Pair> {
    let count = sketches.len();
    let backgrounds = Vec::from_iter((0..count).map(|_| OnceLock::new()));
    let background = |i: usize| *backgrounds[i].get_or_init(|| background(sketches, i));
    let pair = |a: usize, b: usize| {
        let distance = sketches.may_be_near(a, b).then(|| sketches.distance(a, b))?;
        let limit = (distance <= most_reach * S::NEAR).then(|| background(a).min(background(b)) / S::ISOLATION)?;
        let reach = distance / limit.min(S::NEAR);
        (reach <= most_reach).then_some(Pair { examples: [a.min(b), a.max(b)], reach })
    };
    let (orders, window) = if count <= MOST_FOR_ALL_PAIRS { (1, count) } else { (ORDERS, WINDOW) };
    let mut pairs = Vec::new();
    for order in 0..orders {
        let mut sorted = parallel::map_indices(count, |i| (sketches.key(i, order), i));
        sorted.sort_unstable();
        let sorted = &sorted;
        let with_next = |at: usize| sorted[at + 1..].iter().take(window).filter_map(move |it| pair(sorted[at].1, it.1));
        pairs.extend(parallel::flat_map_indices(count, with_next));
        pairs.order_by_key(|pair| pair.examples);
        pairs.dedup_by_key(|pair| pair.examples);
    }
    pairs
}

/// How far example `i` is from the others that resemble it without being its copies.
fn background<S: Sketches>(sketches: &S, i: usize) -> f32 {
    let count = sketches.len();
    // Copies often lie at even steps in a file, so landmarks at even steps could all be copies of one example.
    let landmarks = match count {
        ..=MOST_FOR_ALL_PAIRS => Vec::from_iter(0..count),
        _ => Vec::from_iter((0..LANDMARKS).map(|landmark| (Key(0).at(landmark).0 % count as u64) as usize)),
    };
    let rank = landmarks.len().max(LANDMARKS) / BACKGROUND_DIVISOR;
    let distances = landmarks.into_iter().map(|landmark| sketches.distance(i, landmark));
    let mut distances = Vec::from_iter(distances.filter(|&distance| distance > S::SAME));
    distances.sort_by(f32::total_cmp);
    distances.get(rank - 1).or(distances.last()).copied().unwrap_or(S::SAME)
}
