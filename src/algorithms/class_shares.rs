//! How common each class is among the unlabeled examples. The labels tell that only if they are a random sample, and
//! many users label the same number of each class instead.

use nalgebra::DVector;

use super::matrix::{Matrix, minus};
use super::ridge::Affine;
use super::soft_labels::KnownLabels;
use crate::Result;
use crate::ordering::OrderBy;

/// The labels are dealt into this many parts, and each part is scored by a classifier fitted to the others.
const PARTS: usize = 5;
/// An estimate is noisy, so it replaces the labels' share only if it is this many standard errors away.
const EVIDENCE: f32 = 3.0;
/// A class with fewer labels keeps its share. Two labels say almost nothing of how its scores vary, so the standard
/// errors would come out too small, and classes of equal size would often seem unequal.
const FEWEST_LABELS: f32 = 3.0;
/// No class's estimate goes below this fraction of its share of the labels.
const LEAST_FRACTION: f32 = 0.02;

/// The class shares among the `unlabeled` columns of `features`, or `None` if the labels' own shares are plausible.
///
/// This is Forman's adjusted count. A classifier's mean score on the unlabeled examples is a mixture of its mean scores
/// inside and outside a class, so measuring those two means on held-out labels gives the mixing share.
pub fn estimate(
    features: &Matrix,
    unlabeled: &[usize],
    known: &KnownLabels,
    penalty: f64,
) -> Result<Option<DVector<f32>>> {
    let count = known.columns.len();
    if unlabeled.is_empty() || count < 2 * PARTS {
        return Ok(None);
    }
    // With the origin at the unlabeled examples' mean, their mean score is zero.
    let labeled = minus(features.select_columns(&known.columns), &features.select_columns(unlabeled).column_mean());
    let mut by_class = Vec::from_iter(0..count);
    by_class.order_by_key(|&i| known.one_hot.column(i).imax());
    let mut scores = known.one_hot.clone();
    for part in 0..PARTS {
        let used: Vec<_> = (0..count).filter(|rank| rank % PARTS != part).map(|rank| by_class[rank]).collect();
        let weight = Affine::fit(&labeled.select_columns(&used), &known.one_hot.select_columns(&used), penalty)?.weight;
        by_class.iter().skip(part).step_by(PARTS).for_each(|&i| scores.set_column(i, &(&weight * labeled.column(i))));
    }

    let shares = known.shares().map_with_location(|class, _, share| {
        let scores = scores.row(class);
        let member = known.one_hot.row(class);
        if member.sum() < FEWEST_LABELS {
            return share;
        }
        let inside = scores.dot(&member) / member.sum();
        let outside = (scores.sum() - scores.dot(&member)) / (count as f32 - member.sum());
        let residuals = scores.zip_map(&member, |score, member| score - if member > 0.0 { inside } else { outside });
        let error = (residuals.variance() / count as f32 + scores.variance() / unlabeled.len() as f32).sqrt();
        let gap_error = (residuals.variance() / (count as f32 * share * (1.0 - share))).sqrt();
        // The classifier must tell the class from the rest, and the labeled examples must score unlike the others.
        if inside - outside > EVIDENCE * gap_error && scores.mean().abs() > EVIDENCE * error {
            (outside / (outside - inside)).clamp(LEAST_FRACTION * share, 1.0)
        } else {
            share
        }
    });
    Ok((shares != known.shares()).then(|| &shares / shares.sum()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    /// A seeded value from 0 to 1.
    fn noise(axis: usize, example: usize) -> f32 {
        (Key(5).at(axis).at(example).0 % 1000) as f32 / 1000.0
    }

    /// The estimate where only the first `labels` examples show their class.
    fn shares(
        features: &Matrix,
        classes: usize,
        labels: usize,
        class: impl Fn(usize) -> usize,
    ) -> Option<DVector<f32>> {
        let one_hot = Matrix::from_fn(classes, labels, |row, i| f32::from(row == class(i)));
        let known = KnownLabels { columns: (0..labels).collect(), one_hot };
        estimate(features, &Vec::from_iter(labels..features.ncols()), &known, 1.0).unwrap()
    }

    /// The estimated share of the second class, from 20 labels of each, where one in `every` of 1,000 others has it.
    fn second_share(every: usize, signal: f32) -> Option<f32> {
        let class = |i: usize| if i < 40 { i % 2 } else { usize::from(i.is_multiple_of(every)) };
        let features = Matrix::from_fn(6, 1040, |axis, i| noise(axis, i) + if axis == class(i) { signal } else { 0.0 });
        shares(&features, 2, 40, class).map(|shares| shares[1])
    }

    #[test]
    fn lopsided_data_is_noticed_and_without_evidence_the_labels_are_believed() {
        assert!(second_share(10, 1.0).is_some_and(|share| (share - 0.1).abs() < 0.07));
        assert_eq!([second_share(2, 1.0), second_share(10, 0.0)], [None; 2]);
    }

    #[test]
    fn two_labels_of_a_class_are_too_few_to_estimate_its_share() {
        let first_share = |labels_per_class: usize| {
            let labels = 5 * labels_per_class;
            // Six in ten unlabeled examples are of the first class.
            let class = |i: usize| if i < labels || i.is_multiple_of(2) { i % 5 } else { 0 };
            let features = Matrix::from_fn(5, 500, |axis, i| noise(axis, i) / 10.0 + f32::from(axis == class(i)));
            shares(&features, 5, labels, class).map(|shares| shares[0])
        };
        assert_eq!(first_share(2), None);
        assert!(first_share(5).is_some_and(|share| share > 0.45));
    }
}
