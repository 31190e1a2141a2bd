//! From pairs of copies to sets of them.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::images::Thumbnails;
use super::rows::{equal_rows_are_normal, near_rows};
use super::search::near_pairs;
use super::texts::Shingles;
use crate::data::dataset::{Dataset, Examples, Input};

/// A set of near-copies that holds more than this share of the examples, and more than this many of them, is a kind of
/// example and no set of copies.
const LARGEST_SHARE: f64 = 0.25;
const LARGEST_COUNT: usize = 12;
/// Among fewer different rows or texts than this, equal ones are normal.
const FEWEST_DIFFERENT: usize = 10;

/// A division of some items, numbered from 0, into sets (a union-find structure).
#[derive(Clone)]
pub struct Sets {
    /// For each item, an earlier one of its set; for a set's first item, itself.
    earlier: Vec<usize>,
}

impl Sets {
    /// Each item in a set of its own.
    pub fn singles(count: usize) -> Self {
        Self { earlier: (0..count).collect() }
    }

    /// Items share a set if their keys are equal.
    pub fn by_key<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut first_with = HashMap::new();
        Self { earlier: keys.into_iter().enumerate().map(|(i, key)| *first_with.entry(key).or_insert(i)).collect() }
    }

    /// Joins the sets of two items.
    pub fn join(&mut self, items: [usize; 2]) {
        let [a, b] = items.map(|mut item| {
            while self.earlier[item] != item {
                // Skipping a link keeps the chains short.
                self.earlier[item] = self.earlier[self.earlier[item]];
                item = self.earlier[item];
            }
            item
        });
        self.earlier[a.max(b)] = a.min(b);
    }

    /// For each item, the first item of its set.
    pub fn firsts(&self) -> Vec<usize> {
        let mut firsts = self.earlier.clone();
        (0..firsts.len()).for_each(|item| firsts[item] = firsts[firsts[item]]);
        firsts
    }

    /// The items of each set, in order.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        self.firsts().into_iter().enumerate().for_each(|(item, first)| members.entry(first).or_default().push(item));
        members.into_values().collect()
    }
}

/// The sets of equal and nearly equal examples among the `chosen` ones, which it names by their position in that list.
pub fn copies_among(data: &Dataset, chosen: &[usize]) -> Sets {
    let mut sets = Sets::by_key(chosen.iter().map(|&i| data.examples.fingerprint(i)));
    let equal = sets.members();
    let different = Vec::from_iter(equal.iter().map(|set| chosen[set[0]]));
    let columns = if let Input::Table(columns) = &data.schema.input { &columns[..] } else { &[] };
    let pairs = match &data.examples {
        Examples::Images(images) => near_pairs(&Thumbnails::new(images, &different), 1.0),
        Examples::Rows(_) | Examples::Texts(_) if different.len() < FEWEST_DIFFERENT => {
            return Sets::singles(chosen.len());
        }
        Examples::Texts(texts) => near_pairs(&Shingles::new(texts, &different), 1.0),
        Examples::Rows(rows) if equal_rows_are_normal(rows, columns, chosen, &equal) => {
            return Sets::singles(chosen.len());
        }
        Examples::Rows(rows) => near_rows(rows, columns, &different),
    };
    let mut near = Sets::singles(different.len());
    pairs.iter().for_each(|pair| near.join(pair.examples));
    let most = LARGEST_COUNT.max((LARGEST_SHARE * different.len() as f64) as usize);
    for set in near.members().iter().filter(|set| set.len() <= most) {
        set.iter().for_each(|&member| sets.join([equal[set[0]][0], equal[member][0]]));
    }
    sets
}
