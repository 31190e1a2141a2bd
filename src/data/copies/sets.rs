//! A division of items into sets.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

/// A division of some items, numbered from 0, into sets (a union-find structure).
#[derive(Clone)]
pub struct Sets {
    /// For each item, an earlier item of its set; for a set's first item, itself.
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
                // Path halving keeps the chains short.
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
