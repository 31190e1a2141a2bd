//! Labels that are sets of tags.

use std::collections::{BTreeSet, HashMap};

use nalgebra::DMatrix;

use super::field::hash;
use super::target::{LabelList, Labels, Tags, Target};
use super::{Dataset, Examples};
use crate::Result;
use crate::data::strings::join_tags;

/// A quick linear model has at most this many outputs. Further tags wrap around and share them.
const MOST_OUTPUTS: usize = 32;

impl Target for Tags {
    fn is_numeric(&self) -> bool {
        false
    }
}

impl Dataset {
    /// Examples with any number of tags to predict; `None` is unlabeled. Predictions list the tags in order of name.
    pub fn tagging<S: AsRef<str>>(examples: Examples, sets: impl IntoIterator<Item = Option<Vec<S>>>) -> Result<Self> {
        let sets = Vec::from_iter(sets);
        let names = Vec::from_iter(BTreeSet::from_iter(sets.iter().flatten().flatten().map(S::as_ref)));
        let index = |name: &S| names.partition_point(|known| *known < name.as_ref()) as u32;
        let indices = |set: &Vec<S>| Vec::from_iter(BTreeSet::from_iter(set.iter().map(index)));
        let labels = Labels::Tags(sets.iter().map(|set| set.as_ref().map(indices)).collect());
        Self::new(examples, labels, Some(names.into_iter().map(String::from).collect()))
    }
}

/// Each different set of tags as a class, numbered in the order in which the `examples` have them.
fn as_classes(sets: &[Option<Vec<u32>>], examples: &[usize]) -> Vec<Option<u32>> {
    let mut numbers = HashMap::new();
    let mut classes = vec![None; sets.len()];
    for &example in examples {
        let next = numbers.len() as u32;
        classes[example] = sets[example].as_ref().map(|set| *numbers.entry(set).or_insert(next));
    }
    classes
}

impl LabelList for Vec<Option<Vec<u32>>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn bits(&self, i: usize) -> Option<u64> {
        Some(hash(self[i].as_ref()?.iter().flat_map(|tag| tag.to_le_bytes())))
    }

    fn text(&self, i: usize, classes: &[String]) -> Option<String> {
        Some(join_tags(self[i].as_ref()?.iter().filter_map(|&tag| classes.get(tag as usize))))
    }

    fn suit(&self, classes: &[String]) -> bool {
        let suits =
            |set: &Vec<u32>| set.is_sorted_by(|a, b| a < b) && set.iter().all(|&tag| (tag as usize) < classes.len());
        !classes.is_empty() && self.iter().flatten().all(suits)
    }

    fn are_ordered(&self) -> bool {
        false
    }

    fn regressands(&self, examples: &[usize]) -> DMatrix<f64> {
        let tags_of = |example: usize| self[example].iter().flatten().map(|&tag| tag as usize % MOST_OUTPUTS);
        let count = examples.iter().flat_map(|&example| tags_of(example)).max().map_or(1, |last| last + 1);
        DMatrix::from_fn(examples.len(), count, |row, output| {
            f64::from(tags_of(examples[row]).any(|tag| tag == output))
        })
    }

    /// Whether the labels are in the order of their first tags, as sorting a column of lists leaves them.
    fn are_sorted(&self, examples: &[usize]) -> bool {
        let first_tag = |set: &Option<Vec<u32>>| Some(set.as_ref()?.first().map_or(0, |tag| tag + 1));
        Vec::from_iter(self.iter().map(first_tag)).are_sorted(examples)
    }

    /// Two labels differ by the number of tags that only one of them has.
    fn differences(&self, order: &[usize]) -> [f64; 2] {
        let tags_of = |example: usize| self[example].as_deref().unwrap_or_default();
        let only_in = |a: usize, b: usize| tags_of(a).iter().filter(|tag| !tags_of(b).contains(tag)).count();
        let changes: usize = order.windows(2).map(|pair| only_in(pair[0], pair[1]) + only_in(pair[1], pair[0])).sum();
        let mut counts = HashMap::<u32, usize>::new();
        order.iter().flat_map(|&example| tags_of(example)).for_each(|&tag| *counts.entry(tag).or_default() += 1);
        let unequal: usize = counts.values().map(|count| 2 * count * (order.len() - count)).sum();
        let pairs = (order.len() - 1) as f64;
        [changes as f64 / pairs, unequal as f64 / pairs / (pairs + 1.0)]
    }

    fn are_repeated_by(&self, examples: &[usize], value: &dyn Fn(usize) -> f64) -> bool {
        as_classes(self, examples).are_repeated_by(examples, value)
    }
}
