//! How common each class is among the unlabeled examples. The labels say so only if they are a random sample, and
//! many users label the same number of each class instead.

use nalgebra::DVector;

use crate::Result;
use crate::recipes::pool::Known;
use crate::recipes::ridge::Affine;
use crate::recipes::subspace::{Matrix, less_mean};

const FOLDS: usize = 5;
/// An estimate is noisy, so it replaces a label's share only this many standard errors away from it.
const EVIDENCE: f32 = 3.0;
/// No class is estimated to keep less than this much of its labels' share.
const LEAST_KEPT: f32 = 0.02;

/// None where the labels' own shares are plausible. The columns of `features` from `labeled` on are unlabeled.
///
/// A classifier's mean score on the unlabeled examples is a mixture of its mean scores inside and outside a class,
/// which held-out labels measure (Forman's adjusted count).
pub(crate) fn estimate(features: &Matrix, labeled: usize, known: &Known, penalty: f64) -> Result<Option<DVector<f32>>> {
    let (unlabeled, count, usual) = (features.ncols() - labeled, known.places.len(), known.shares());
    if unlabeled == 0 || count < 2 * FOLDS {
        return Ok(None);
    }
    let centre = features.columns(labeled, unlabeled).column_mean();
    let own = less_mean(features.select_columns(&known.places), &centre);
    let mut by_class = Vec::from_iter(0..count);
    by_class.sort_by_key(|&i| known.labels.column(i).imax());
    // Each label's held-out scores, less the unlabeled examples' mean.
    let mut scores = known.labels.clone();
    for fold in 0..FOLDS {
        let used: Vec<_> = (0..count).filter(|rank| rank % FOLDS != fold).map(|rank| by_class[rank]).collect();
        let weight = Affine::fit(&own.select_columns(&used), &known.labels.select_columns(&used), penalty)?.weight;
        by_class.iter().skip(fold).step_by(FOLDS).for_each(|&i| scores.set_column(i, &(&weight * own.column(i))));
    }

    let shares = usual.map_with_location(|class, _, share| {
        let (scores, member) = (scores.row(class), known.labels.row(class));
        let inside = scores.dot(&member) / member.sum();
        let outside = (scores.sum() - scores.dot(&member)) / (count as f32 - member.sum());
        let within =
            scores.zip_map(&member, |score, member| score - if member > 0.0 { inside } else { outside }).variance();
        let error = (within / count as f32 + scores.variance() / unlabeled as f32).sqrt();
        let telling = inside - outside > EVIDENCE * (within / (count as f32 * share * (1.0 - share))).sqrt();
        if telling && scores.mean().abs() > EVIDENCE * error {
            (outside / (outside - inside)).clamp(LEAST_KEPT * share, 1.0)
        } else {
            share
        }
    });
    Ok((shares != usual).then(|| &shares / shares.sum()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    /// From 20 labels of each class, and 1,000 other examples of which one in `every` is of the second.
    fn second_share(every: usize, signal: f32) -> Option<f32> {
        let class = |i: usize| if i < 40 { i % 2 } else { usize::from(i.is_multiple_of(every)) };
        let noise = |axis, i| (Key(5).at(axis).at(i).0 % 1000) as f32 / 1000.0;
        let features = Matrix::from_fn(6, 1040, |axis, i| noise(axis, i) + if axis == class(i) { signal } else { 0.0 });
        let labels = Matrix::from_fn(2, 40, |row, i| f32::from(row == class(i)));
        let known = Known { places: (0..40).collect(), held_out: Vec::new(), labels };
        estimate(&features, 40, &known, 1.0).unwrap().map(|shares| shares[1])
    }

    #[test]
    fn lopsided_data_is_noticed_and_without_evidence_the_labels_are_believed() {
        assert!(second_share(10, 1.0).is_some_and(|share| (share - 0.1).abs() < 0.07));
        assert_eq!([second_share(2, 1.0), second_share(10, 0.0)], [None; 2]);
    }
}
