//! Turning a classifier's scores into soft labels for the next classifier to learn from, as self-training does.

use nalgebra::DVector;

use super::matrix::{Matrix, minus};

const BALANCING_ROUNDS: usize = 15;

/// The true labels of some columns of a matrix of examples.
pub struct KnownLabels {
    pub columns: Vec<usize>,
    /// `[classes, columns]`.
    pub one_hot: Matrix,
}

impl KnownLabels {
    /// Each class's share of these labels.
    pub fn shares(&self) -> DVector<f32> {
        self.one_hot.column_mean()
    }

    /// Soft labels for all examples: the true label where it is known, and otherwise the softmax of the scores.
    pub fn soft_labels(&self, scores: &Matrix, temperature: f32) -> Matrix {
        let mut all = softmax(scores, temperature);
        self.columns.iter().zip(self.one_hot.column_iter()).for_each(|(&column, label)| all.set_column(column, &label));
        all
    }

    /// Like [`Self::soft_labels`], with the classes held to the given shares. Otherwise the largest class grows with
    /// each round.
    pub fn balanced_soft_labels(&self, scores: &Matrix, temperature: f32, shares: &DVector<f32>) -> Matrix {
        self.soft_labels(&minus(scores.clone(), &-balancing_offsets(scores, temperature, shares)), temperature)
    }
}

pub fn softmax(scores: &Matrix, temperature: f32) -> Matrix {
    let mut labels = scores / temperature;
    for mut column in labels.column_iter_mut() {
        let peak = column.max();
        column.apply(|score| *score = (*score - peak).exp().max(1e-20));
        column /= column.sum();
    }
    labels
}

/// What to add to each class's scores so that their softmax gives the classes these shares, by Sinkhorn's iteration.
pub fn balancing_offsets(scores: &Matrix, temperature: f32, shares: &DVector<f32>) -> DVector<f32> {
    let labels = softmax(scores, temperature).cast::<f64>();
    let mut factors = DVector::repeat(shares.len(), 1.0);
    for _ in 0..BALANCING_ROUNDS {
        let share_per_factor = &labels * labels.tr_mul(&factors).map(f64::recip) / labels.ncols() as f64;
        factors = shares.map(|share| f64::from(share).max(1e-9)).component_div(&share_per_factor);
    }
    factors.map(|factor| temperature * factor.ln() as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_give_each_class_its_share() {
        let scores = Matrix::from_fn(3, 50, |class, i| ((i * 7 + class * i * i) % 11) as f32 / 11.0);
        let shares = DVector::from_vec(vec![0.7, 0.25, 0.05]);
        let moved = minus(scores.clone(), &-balancing_offsets(&scores, 0.2, &shares));
        assert!((softmax(&moved, 0.2).column_mean() - shares).norm() < 1e-3);
    }
}
