//! A direction for each class, which starts at its labels and its name, and moves to the unlabeled examples around it.
//! This is soft k-means on the sphere (Ren and others, 2018). A score is the cosine to a class's direction.

use nalgebra::DVector;

use super::matrix::{Matrix, minus, normalise_columns};
use super::soft_labels::{balancing_offsets, softmax};

const ROUNDS: usize = 6;
const TEMPERATURE: f32 = 0.028;
/// All unlabeled examples together weigh as much as this many labels of each class.
const UNLABELED_WEIGHT: f32 = 7.0;
/// The classes' shares start from this many labels of each.
const PRIOR_LABELS: f32 = 3.0;
/// A name that is fully trusted is worth this many labels.
const NAME_WEIGHT: f32 = 1.5;
/// Before any label, a name is taken to rank its class above this share of the others. That counts as two labels.
const USUAL_RANK: f32 = 0.85;
/// Names are fully trusted from this share on, and not at all at one half, which is chance.
const TRUSTED_RANK: f32 = 0.8;

/// How far the labels bear the names out, from 0 to 1. `scores` are the labeled examples' cosines to the names, with a row
/// for each class. Names are made without the labels, so every label is a fair test of them.
pub fn trust_in_names(scores: &Matrix, one_hot: &Matrix) -> f32 {
    let rank = |label: usize| {
        let own = scores.column(label).dot(&one_hot.column(label));
        let below: f32 =
            scores.column(label).iter().map(|&other| 0.5 + 0.5 * f32::from(own.total_cmp(&other) as i8)).sum();
        (below - 0.5) / (scores.nrows() as f32 - 1.0).max(1.0)
    };
    let mean = ((0..scores.ncols()).map(rank).sum::<f32>() + 2.0 * USUAL_RANK) / (scores.ncols() as f32 + 2.0);
    ((mean - 0.5) / (TRUSTED_RANK - 0.5)).clamp(0.0, 1.0)
}

/// The directions, as rows. All matrices have a column for each example, and `names` for each class. The names are already
/// multiplied by the trust in them.
pub fn fit(labeled: &Matrix, one_hot: &Matrix, names: &Matrix, unlabeled: &Matrix) -> Matrix {
    let anchors = labeled * one_hot.transpose() + names * NAME_WEIGHT;
    let counts = one_hot.column_sum().add_scalar(PRIOR_LABELS);
    let of_labels = &counts / counts.sum();
    let weight = (UNLABELED_WEIGHT * names.ncols() as f32 / unlabeled.ncols() as f32).min(1.0);
    let mut directions = normalise_columns(anchors.clone());
    for _ in (0..ROUNDS).filter(|_| unlabeled.ncols() > 0) {
        let scores = directions.transpose() * unlabeled;
        // Held to no shares, a large class would grow with each round. Held to the labels' shares alone, a rare class
        // would be filled up with the examples of others. So the shares lie halfway.
        let shares: DVector<f32> =
            softmax(&scores, TEMPERATURE).column_mean().zip_map(&of_labels, |a, b| (a * b).sqrt());
        let offsets = balancing_offsets(&scores, TEMPERATURE, &(&shares / shares.sum()));
        let soft_labels = softmax(&minus(scores, &-offsets), TEMPERATURE);
        directions = normalise_columns(&anchors + unlabeled * soft_labels.transpose() * weight);
    }
    directions.transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_trusted_as_far_as_they_rank_the_true_classes_first() {
        let one_hot = Matrix::from_fn(4, 40, |class, label| f32::from(label % 4 == class));
        let unrelated = Matrix::from_fn(4, 40, |class, _| class as f32);
        assert_eq!(trust_in_names(&one_hot, &one_hot), 1.0);
        assert_eq!(trust_in_names(&-&one_hot, &one_hot), 0.0);
        assert!(trust_in_names(&unrelated, &one_hot) < 0.1);
        assert_eq!(trust_in_names(&Matrix::zeros(4, 0), &Matrix::zeros(4, 0)), 1.0);
    }

    #[test]
    fn a_direction_moves_from_its_name_to_the_examples_around_it() {
        let at = |angles: &[f32]| {
            Matrix::from_fn(2, angles.len(), |axis, i| if axis == 0 { angles[i].cos() } else { angles[i].sin() })
        };
        let unlabeled = at(&[[0.0; 20], [2.0; 20]].concat());
        let directions = fit(&at(&[]), &Matrix::zeros(2, 0), &at(&[0.6, 2.6]), &unlabeled);
        let angles = [0, 1].map(|class| directions[(class, 1)].atan2(directions[(class, 0)]));
        assert!((0.0..0.15).contains(&angles[0]) && (2.0..2.15).contains(&angles[1]), "{angles:?}");
    }
}
