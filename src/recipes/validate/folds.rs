//! Dealing the labels into folds, and the loop over the folds.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::data::{Dataset, SplitKind};
use crate::model::Outputs;
use crate::ordering::OrderBy;
use crate::{Key, Result};

/// Which labels a run holds out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Validation {
    /// Each label once, in up to this many folds. With 1, no label is held out.
    Folds(usize),
    /// A tenth of the labels, for early stopping and calibration. They choose the model, so they cannot also score it.
    Tenth,
    /// A fifth of very many labels. That is enough to blend and to score by, in a third of the time of five folds.
    Fifth,
}

impl Validation {
    pub fn gives_a_score(self) -> bool {
        match self {
            Self::Folds(count) => count > 1,
            Self::Tenth => false,
            Self::Fifth => true,
        }
    }

    /// No fold holds out an example that an earlier model has `learned`.
    pub fn folds(self, data: &Dataset, cluster_of: Vec<usize>, balance: Balance, key: Key, learned: &[bool]) -> Folds {
        let must_train = |example: usize| learned[example];
        let folds = |count| Folds::balanced(data, cluster_of, count, balance, key.named("folds"), must_train);
        match self {
            Self::Folds(count) => folds(count),
            Self::Tenth => folds(10).first_only(),
            Self::Fifth => folds(5).first_only(),
        }
    }
}

/// What the folds are made equal in, as far as the clusters allow.
#[derive(Clone, Copy, PartialEq)]
pub enum Balance {
    /// Their labels of each class, and then their sizes.
    Classes,
    /// Their sizes alone. A fold that gets a large cluster may then get no label of the classes that are dealt first.
    Sizes,
}

/// One fold's division of the labels, both parts ascending.
pub struct Split {
    pub fold: usize,
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

/// Which fold holds out each label. A label is named by its position among the data's labeled examples.
#[derive(Clone, Debug)]
pub struct Folds {
    pub count: usize,
    /// Later blocks are numbered from the last, and each learns only from the blocks before it in time.
    pub kind: SplitKind,
    /// `None` for a label that every fold trains on.
    pub fold_of: Vec<Option<usize>>,
    /// The labels of one cluster are not independent. They share a fold, and count once in a standard error.
    pub cluster_of: Vec<usize>,
}

impl Folds {
    /// Up to `count` folds, spread evenly over the classes or over the range of the target. The labels of a cluster
    /// share a fold.
    ///
    /// Some labels stay in training: those of a class that only one fold would hold out, and those in the cluster of an
    /// example that `must_train`.
    pub fn new(
        data: &Dataset,
        cluster_of: Vec<usize>,
        count: usize,
        key: Key,
        must_train: impl Fn(usize) -> bool,
    ) -> Self {
        Self::balanced(data, cluster_of, count, Balance::Classes, key, must_train)
    }

    fn balanced(
        data: &Dataset,
        cluster_of: Vec<usize>,
        count: usize,
        balance: Balance,
        key: Key,
        must_train: impl Fn(usize) -> bool,
    ) -> Self {
        let labeled = data.labeled();
        let mut clusters = vec![Vec::new(); labeled.len()];
        cluster_of.iter().enumerate().for_each(|(label, &cluster)| clusters[cluster].push(label));
        clusters.retain(|cluster| !cluster.is_empty() && !cluster.iter().any(|&label| must_train(labeled[label])));
        let mut rng = key.rng();
        clusters.shuffle(&mut rng);
        let class = |label: usize| data.labels.class(labeled[label]);
        let target =
            |label: usize| data.labels.number(labeled[label]).or(class(label).map(f64::from)).unwrap_or_default();
        // Dealing them out by size and then by target gives every fold about the same size and the same mix.
        clusters.order_by(|a, b| b.len().cmp(&a.len()).then(target(a[0]).total_cmp(&target(b[0]))));

        let count = count.min(clusters.len());
        if data.labels.list().are_ordered() {
            // Without this, the first fold would get the lowest target in every round of the deal.
            clusters.chunks_mut(count.max(1)).for_each(|round| round.shuffle(&mut rng));
        }
        let mut fold_of = vec![None; labeled.len()];
        let mut sizes = vec![0; count];
        let stratum = |label: usize| class(label).filter(|_| balance == Balance::Classes);
        let mut dealt = BTreeMap::<(usize, Option<u32>), usize>::new();
        for cluster in clusters.iter().filter(|_| count > 1) {
            let alike = |fold| cluster.iter().filter_map(|&label| dealt.get(&(fold, stratum(label)))).sum::<usize>();
            let neediest = (0..count).min_by_key(|&fold| (alike(fold), sizes[fold])).unwrap_or(0);
            sizes[neediest] += cluster.len();
            for &label in cluster {
                fold_of[label] = Some(neediest);
                *dealt.entry((neediest, stratum(label))).or_default() += 1;
            }
        }
        let mut by_class = BTreeMap::<u32, Vec<usize>>::new();
        for (label, class) in (0..labeled.len()).filter_map(|label| Some((label, class(label)?))) {
            by_class.entry(class).or_default().push(label);
        }
        for labels in by_class.values() {
            if labels.iter().all(|&label| fold_of[label] == fold_of[labels[0]]) {
                labels.iter().for_each(|&label| fold_of[label] = None);
            }
        }
        Self { count: count.max(1), kind: SplitKind::Random, fold_of, cluster_of }
    }

    /// Holds out none of this number of `labels`.
    pub fn none(labels: usize) -> Self {
        Self { count: 1, kind: SplitKind::Random, fold_of: vec![None; labels], cluster_of: (0..labels).collect() }
    }

    /// The folds of only some of the labels.
    pub fn only(&self, labels: &[usize]) -> Self {
        let (fold_of, cluster_of) = labels.iter().map(|&label| (self.fold_of[label], self.cluster_of[label])).unzip();
        Self { fold_of, cluster_of, ..*self }
    }

    /// Only the first fold. The other labels are always trained on.
    pub fn first_only(&self) -> Self {
        let fold_of = self.fold_of.iter().map(|fold| fold.filter(|&fold| fold == 0)).collect();
        Self { count: 1, fold_of, ..self.clone() }
    }

    /// The labels that some fold holds out.
    pub fn scored(&self) -> Vec<usize> {
        (0..self.fold_of.len()).filter(|&label| self.fold_of[label].is_some()).collect()
    }

    /// The labels that some fold other than the `ignored` fold holds out.
    pub fn scored_outside(&self, ignored: Option<usize>) -> Vec<usize> {
        self.scored().into_iter().filter(|&label| self.fold_of[label] != ignored).collect()
    }

    pub fn splits(&self) -> Vec<Split> {
        let split = |fold| {
            let is_learned = |own: usize| if self.kind == SplitKind::Later { own > fold } else { own != fold };
            let labels = 0..self.fold_of.len();
            let training = labels.clone().filter(|&label| self.fold_of[label].is_none_or(is_learned)).collect();
            let held_out = labels.filter(|&label| self.fold_of[label] == Some(fold)).collect();
            Split { fold, training, held_out }
        };
        (0..self.count).map(split).collect()
    }

    /// The split of the final fit, which learns every label. It is numbered after the last fold.
    pub fn final_split(&self) -> Split {
        Split { fold: self.count, training: (0..self.fold_of.len()).collect(), held_out: Vec::new() }
    }

    /// The outputs for each label from the fold that held it out, or zeros if none did. For each fold, `predict` learns
    /// from the training labels alone, and writes its outputs for the held-out ones.
    pub fn cross_validate(
        &self,
        outputs: usize,
        mut predict: impl FnMut(&Split, &mut Outputs) -> Result<()>,
    ) -> Result<Outputs> {
        let mut all = Outputs::zeros(self.fold_of.len(), outputs);
        self.splits().iter().filter(|split| !split.held_out.is_empty()).try_for_each(|it| predict(it, &mut all))?;
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipes::toy_data::data;

    #[test]
    fn a_fold_with_a_large_cluster_still_gets_its_share_of_the_other_classes() {
        let data = data("images", true, 150, 0);
        let class = |label: usize| data.labels.class(label).unwrap();
        let first_of_last_class = (0..150).find(|&label| class(label) == 2).unwrap();
        let clusters = (0..150).map(|label| if class(label) == 2 && label < 120 { first_of_last_class } else { label });
        let folds = Folds::new(&data, clusters.collect(), 5, Key(0), |_| false);
        for Split { held_out, .. } in folds.splits() {
            assert_eq!([0, 1].map(|own| held_out.iter().filter(|&&label| class(label) == own).count()), [10, 10]);
        }
    }
}
