//! Folds in time order. Each holds out a block of labels, and learns only from earlier labels.

use std::collections::{BTreeMap, HashSet};

use super::{Folds, Validation};
use crate::data::{Dataset, SplitKind};
use crate::ordering::OrderBy;

/// The earliest share of the labels is never held out, so that every fold has enough to learn from.
const ALWAYS_LEARNED: f64 = 0.35;
/// More blocks would each be so short that their labels lay much closer to the last known label than new examples do.
const MOST_BLOCKS: usize = 3;
/// Errors drift together, so a block counts as only this many independent observations.
const OBSERVATIONS_PER_BLOCK: usize = 4;

impl Validation {
    /// `times` has each label's time, or NaN. The labels of a cluster stay together, at their mean time. No fold holds
    /// out an example that an earlier model has `learned`.
    pub fn later_folds(self, data: &Dataset, cluster_of: &[usize], times: &[f64], learned: &[bool]) -> Folds {
        let (count, held_out_share) = match self {
            Self::Folds(1) => (1, 0.0),
            Self::Folds(count) => (count.min(MOST_BLOCKS), 1.0 - ALWAYS_LEARNED),
            Self::Tenth => (1, 0.1),
            Self::Fifth => (1, 0.2),
        };
        let labeled = data.labeled();
        let mut clusters = BTreeMap::<usize, Vec<usize>>::new();
        cluster_of.iter().enumerate().for_each(|(label, &cluster)| clusters.entry(cluster).or_default().push(label));
        let free = clusters.into_values().filter(|labels| !labels.iter().any(|&label| learned[labeled[label]]));
        let mean_time = |labels: &[usize]| labels.iter().map(|&label| times[label] / labels.len() as f64).sum::<f64>();
        let mut timed = Vec::from_iter(free.map(|labels| (mean_time(&labels), labels)).filter(|it| !it.0.is_nan()));
        timed.order_by(|a, b| a.0.total_cmp(&b.0));

        let total = timed.iter().map(|(_, labels)| labels.len()).sum::<usize>() as f64;
        let mut fold_of = vec![None; labeled.len()];
        let mut observation_of = vec![0; labeled.len()];
        let mut earlier = 0.0;
        let mut seen_classes = HashSet::new();
        // Labels of one time stay together too.
        for moment in timed.chunk_by(|a, b| a.0 == b.0) {
            let size = moment.iter().map(|(_, labels)| labels.len()).sum::<usize>() as f64;
            // From 0 at the end of time to 1 at the start of the held-out labels.
            let lateness = (total - earlier - size / 2.0) / (held_out_share * total);
            let is_last = earlier + size == total && held_out_share > 0.0;
            let observation = (lateness.min(0.999) * (count * OBSERVATIONS_PER_BLOCK) as f64) as usize;
            for (_, labels) in moment {
                // Every fold must learn every class, so the first labels of each are never held out.
                let class_of = |label: usize| data.labels.class(labeled[label]);
                let has_new_class = labels.iter().filter(|&&label| seen_classes.insert(class_of(label))).count() > 0;
                for &label in labels.iter().filter(|_| earlier > 0.0 && (lateness < 1.0 || is_last) && !has_new_class) {
                    fold_of[label] = Some(observation / OBSERVATIONS_PER_BLOCK);
                    observation_of[label] = observation;
                }
            }
            earlier += size;
        }
        // A block may be empty where many labels share a time.
        let used = Vec::from_iter((0..count).filter(|&fold| fold_of.contains(&Some(fold))));
        fold_of.iter_mut().flatten().for_each(|fold| *fold = used.partition_point(|other| other < fold));
        Folds { count: used.len().max(1), kind: SplitKind::Later, fold_of, cluster_of: observation_of }
    }
}

impl Folds {
    /// The mean time from a fold's last training label to a label that it holds out. `times` has each label's time.
    pub fn mean_gap(&self, times: &[f64]) -> f64 {
        let mut gaps = Vec::new();
        for split in self.splits() {
            let first = split.held_out.iter().map(|&label| times[label]).fold(f64::MAX, f64::min);
            let known = split.training.iter().map(|&label| times[label]).filter(|&time| time < first);
            let last_known = known.reduce(f64::max).unwrap_or(first);
            gaps.extend(split.held_out.iter().map(|&label| times[label] - last_known));
        }
        gaps.iter().sum::<f64>() / gaps.len().max(1) as f64
    }
}
