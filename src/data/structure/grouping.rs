//! One way to divide the examples into groups.

use std::collections::{HashMap, HashSet};

use super::likeness::Evidence;
use super::series::Study;
use crate::data::copies::Sets;
use crate::data::dataset::Rows;

/// With fewer groups, holding whole groups out leaves too little to learn from or to score on.
const FEWEST_GROUPS: usize = 4;
/// A value that over this share of the labels have is a kind of example, and not a group.
const LARGEST_SHARE: f64 = 0.4;
/// Unlabeled examples count as new if the share of them without a labeled neighbour exceeds the share of such held-out
/// labels by this much.
pub const CLEARLY_NEWER: f64 = 0.3;

/// The input columns that tell a row's group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GroupKey {
    pub columns: Vec<usize>,
    /// Whether the columns only name the group, and so say nothing about a new group.
    pub is_name: bool,
}

pub(crate) struct Grouping {
    /// What shows the groups, for a message.
    pub source: String,
    /// For each example of the study, the first example of its group. The labels come first.
    pub firsts: Vec<usize>,
    /// `None` where the inputs do not tell the group.
    pub key: Option<GroupKey>,
    pub(super) evidence: Evidence,
}

impl Grouping {
    /// Examples with the same key share a group. An example without a key is a group of its own.
    pub(super) fn by_key<K: std::hash::Hash + Eq>(source: String, keys: impl Iterator<Item = Option<K>>) -> Self {
        let firsts = Sets::by_key(keys.enumerate().map(|(position, key)| key.ok_or(position))).firsts();
        Self { source, firsts, key: None, evidence: Evidence::STRONG }
    }

    /// The columns that describe whole groups: those of its key, and any that is constant within each. `labeled` are
    /// the rows of its labels.
    pub fn constant_columns(&self, rows: &Rows, labeled: &[usize]) -> Vec<usize> {
        let cell = |label: usize, column: usize| rows.row(labeled[label])[column].to_bits();
        let is_constant =
            |column| (0..labeled.len()).all(|label| cell(label, column) == cell(self.firsts[label], column));
        let is_in_key = |column| self.key.as_ref().is_some_and(|key| key.columns.contains(&column));
        (0..rows.columns).filter(|&column| is_in_key(column) || is_constant(column)).collect()
    }

    /// The groups among these positions, each as indices into `positions`.
    pub(super) fn sets(&self, positions: &[usize]) -> Vec<Vec<usize>> {
        Sets::by_key(positions.iter().map(|&position| self.firsts[position])).members()
    }

    pub(super) fn count(&self, study: &Study) -> usize {
        (0..study.labels).filter(|&label| self.firsts[label] == label).count()
    }

    /// Whether folds can be made of its groups. Groups that are the classes themselves cannot be held out.
    pub(super) fn can_be_held_out(&self, study: &Study) -> bool {
        let sets = self.sets(&Vec::from_iter(0..study.labels));
        let largest = sets.iter().map(Vec::len).max().unwrap_or(0);
        if sets.len() < FEWEST_GROUPS || largest < 2 || largest as f64 > LARGEST_SHARE * study.labels as f64 {
            return false;
        }
        // Numbers all count as one class, which recurs in every group.
        let labels = &study.data.labels;
        let mut groups_of = HashMap::<_, HashSet<usize>>::new();
        for (label, &example) in study.labeled().iter().enumerate() {
            groups_of.entry(labels.class(example)).or_default().insert(self.firsts[label]);
        }
        let recurring = study.labeled().iter().filter(|&&example| groups_of[&labels.class(example)].len() > 1).count();
        5 * recurring >= 4 * study.labels
    }

    /// Whether clearly many unlabeled examples come from groups without a label.
    pub(super) fn has_new_groups(&self, study: &Study) -> bool {
        self.excess_of_new(study).is_some_and(|excess| excess > CLEARLY_NEWER)
    }

    /// The share of unlabeled examples whose group has no label, less the share of labels that are alone in their
    /// group. Labels that are held out at random already stand for that second share. `None` without unlabeled
    /// examples.
    pub(super) fn excess_of_new(&self, study: &Study) -> Option<f64> {
        let unlabeled = Some(&self.firsts[study.labels..]).filter(|firsts| !firsts.is_empty())?;
        let new = unlabeled.iter().filter(|&&first| first >= study.labels).count();
        let alone = self.sets(&Vec::from_iter(0..study.labels)).iter().filter(|set| set.len() == 1).count();
        Some(new as f64 / unlabeled.len() as f64 - alone as f64 / study.labels as f64)
    }
}
