//! Scores for predicted tags.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ClassScores;
use super::classification::{CALIBRATION_BINS, LEAST_PROBABILITY};
use crate::ordering::OrderBy;

/// How predicted tags compare with the true ones.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TagScores {
    /// The F1 score of all pairs of an example and a tag, from 0 to 1. A tag that the model lacks counts as missed.
    pub micro_f1: f64,
    /// The mean F1 score of the model's tags that occur or are predicted.
    pub macro_f1: f64,
    /// The share of the examples whose tags are all right.
    pub exact_match: f64,
    /// The mean negative log probability of the truth, for one example and one tag.
    pub nll: f64,
    /// Expected calibration error of those pairs, over 15 bins of probability of equal width.
    pub ece: f64,
    /// By the tag's name.
    pub per_class: BTreeMap<String, ClassScores>,
}

/// How many tags are true, how many are predicted, and how many are both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TagCounts {
    pub true_ones: f64,
    pub predicted: f64,
    pub hits: f64,
}

impl TagCounts {
    pub fn of<T: PartialEq>(truth: &[T], predicted: &[T]) -> Self {
        let hits = predicted.iter().filter(|tag| truth.contains(tag)).count() as f64;
        Self { true_ones: truth.len() as f64, predicted: predicted.len() as f64, hits }
    }

    pub fn total(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), |sum, own| Self {
            true_ones: sum.true_ones + own.true_ones,
            predicted: sum.predicted + own.predicted,
            hits: sum.hits + own.hits,
        })
    }

    /// It is 1 where no tag is true and none is predicted.
    pub fn f1(self) -> f64 {
        if self.size() > 0.0 { 2.0 * self.hits / self.size() } else { 1.0 }
    }

    fn size(self) -> f64 {
        self.true_ones + self.predicted
    }

    /// Each example's part in the F1 score of `all`. The score is a ratio, and these are its linear approximation: their
    /// mean is the score, and their spread gives its standard error.
    pub fn parts_of_f1(all: &[Self]) -> Vec<f64> {
        let total = Self::total(all.iter().copied());
        let mean_size = (total.size() / all.len() as f64).max(f64::MIN_POSITIVE);
        all.iter().map(|own| total.f1() + (2.0 * own.hits - total.f1() * own.size()) / mean_size).collect()
    }
}

/// The F1 score of giving every example the best set of tags, which is some number of the commonest.
pub(crate) fn constant_f1<'a, T: Ord + 'a>(truths: impl ExactSizeIterator<Item = &'a [T]>) -> f64 {
    let examples = truths.len() as f64;
    let mut by_tag = BTreeMap::<&T, f64>::new();
    truths.flatten().for_each(|tag| *by_tag.entry(tag).or_default() += 1.0);
    let mut counts = Vec::from_iter(by_tag.into_values());
    counts.order_by(|a, b| b.total_cmp(a));
    let mut constant = TagCounts { true_ones: counts.iter().sum(), ..TagCounts::default() };
    let mut best = constant.f1();
    for count in counts {
        constant.predicted += examples;
        constant.hits += count;
        best = best.max(constant.f1());
    }
    best
}

/// The tags whose probabilities reach the `threshold`.
pub(crate) fn tags_from(probabilities: &[f64], threshold: f64) -> Vec<u32> {
    (0..).zip(probabilities).filter(|&(_, &probability)| probability >= threshold).map(|(tag, _)| tag).collect()
}

/// The probability that every predicted tag is true and no other is, if the tags are independent.
pub(crate) fn chance_of_all_tags(probabilities: &[f64], threshold: f64) -> f64 {
    probabilities
        .iter()
        .map(|&probability| if probability >= threshold { probability } else { 1.0 - probability })
        .product()
}

/// Scores a stream of predictions.
pub(crate) struct TagScorer {
    names: Vec<String>,
    threshold: f64,
    examples: f64,
    exact: f64,
    nll: f64,
    /// Of all tags, including those that the model lacks.
    total: TagCounts,
    by_tag: Vec<TagCounts>,
    /// For each bin of probability, the sum of its probabilities minus its number of true tags.
    excess: [f64; CALIBRATION_BINS],
}

impl TagScorer {
    pub fn new(names: &[String], threshold: f64) -> Self {
        let by_tag = vec![TagCounts::default(); names.len()];
        let total = TagCounts::default();
        Self {
            names: names.into(),
            threshold,
            examples: 0.0,
            exact: 0.0,
            nll: 0.0,
            total,
            by_tag,
            excess: Default::default(),
        }
    }

    /// A tag of the `truth` that is past the last name is one that the model lacks.
    pub fn add(&mut self, truth: &[u32], probabilities: &[f64]) {
        let predicted = tags_from(probabilities, self.threshold);
        self.examples += 1.0;
        self.exact += f64::from(predicted == truth);
        self.total = TagCounts::total([self.total, TagCounts::of(truth, &predicted)]);
        for ((tag, &probability), counts) in (0..).zip(probabilities).zip(&mut self.by_tag) {
            let is_true = truth.contains(&tag);
            counts.true_ones += f64::from(is_true);
            counts.predicted += f64::from(probability >= self.threshold);
            counts.hits += f64::from(is_true && probability >= self.threshold);
            self.nll -= if is_true { probability } else { 1.0 - probability }.max(LEAST_PROBABILITY).ln();
            let bin = ((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
            self.excess[bin] += probability - f64::from(is_true);
        }
    }

    pub fn scores(&self) -> TagScores {
        let pairs = self.examples * self.names.len() as f64;
        let each = Vec::from_iter(self.by_tag.iter().filter(|counts| counts.size() > 0.0).map(|counts| counts.f1()));
        let of_tag = |&TagCounts { true_ones, predicted, hits }: &TagCounts| ClassScores {
            count: true_ones as u32,
            precision: (predicted > 0.0).then(|| hits / predicted),
            recall: (true_ones > 0.0).then(|| hits / true_ones),
        };
        TagScores {
            micro_f1: self.total.f1(),
            macro_f1: if each.is_empty() { self.total.f1() } else { each.iter().sum::<f64>() / each.len() as f64 },
            exact_match: self.exact / self.examples,
            nll: self.nll / pairs,
            ece: self.excess.iter().map(|gap| gap.abs()).sum::<f64>() / pairs,
            per_class: self.names.iter().cloned().zip(self.by_tag.iter().map(of_tag)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scores_are_those_worked_out_by_hand() {
        let mut scorer = TagScorer::new(&["a".into(), "b".into()], 0.5);
        scorer.add(&[0, 1], &[0.9, 0.2]);
        scorer.add(&[], &[0.1, 0.1]);
        scorer.add(&[1, u32::MAX], &[0.6, 0.7]);
        let scores = scorer.scores();
        // Two hits, of four true tags and three predicted ones.
        assert!((scores.micro_f1 - 4.0 / 7.0).abs() < 1e-12 && (scores.macro_f1 - 2.0 / 3.0).abs() < 1e-12);
        assert!((scores.exact_match - 1.0 / 3.0).abs() < 1e-12 && (scores.ece - 2.0 / 6.0).abs() < 1e-12);
        assert_eq!((scores.per_class["a"].precision, scores.per_class["b"].recall), (Some(0.5), Some(0.5)));
    }

    #[test]
    fn the_parts_of_f1_average_to_it_and_the_best_constant_names_the_common_tags() {
        let all = [TagCounts::of(&[0, 1], &[0]), TagCounts::of(&[], &[2]), TagCounts::of(&[0], &[0])];
        assert!((TagCounts::parts_of_f1(&all).iter().sum::<f64>() / 3.0 - 2.0 / 3.0).abs() < 1e-12);
        let truths: [&[u32]; 4] = [&[0, 1], &[0], &[0], &[]];
        assert!((constant_f1(truths.into_iter()) - 0.75).abs() < 1e-12);
    }
}
