//! Linear classifiers by least squares, and the soft labels that they pass on.

use nalgebra::{DMatrix, DVector};

use crate::nn::{Array, Arrays};
use crate::recipes::subspace::{Matrix, less_mean};
use crate::{Error, Result};

/// An example weighs as its class's share to this power, so that a rare class keeps its ground.
const RARITY_POWER: f32 = -0.75;
const BALANCING_ROUNDS: usize = 15;

/// `weight * x + bias`.
pub(crate) struct Affine {
    pub weight: Matrix,
    pub bias: DVector<f32>,
}

impl Affine {
    /// Ridge regression of soft labels, `[classes, examples]`, on features.
    pub fn fit(features: &Matrix, labels: &Matrix, penalty: f64) -> Result<Self> {
        let weights = example_weights(labels);
        let [mean, bias] = [features, labels].map(|matrix| matrix * &weights / weights.sum());
        let centred = less_mean(features.clone(), &mean);
        let mut weighted = centred.transpose();
        weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
        let gram = (centred * &weighted).cast::<f64>() + DMatrix::identity(mean.len(), mean.len()) * penalty;
        let factor = gram.cholesky().ok_or(Error::NotPositiveDefinite)?;
        let weight = factor.solve(&(labels * weighted).transpose().cast::<f64>()).transpose().cast::<f32>();
        Ok(Self { bias: bias - &weight * mean, weight })
    }

    pub fn apply(&self, features: &Matrix) -> Matrix {
        less_mean(&self.weight * features, &-&self.bias)
    }

    /// As the parameters of the layer `name`.
    pub fn arrays(&self, name: &str) -> Arrays {
        let (outputs, inputs) = self.weight.shape();
        let weight = Array { shape: vec![1, outputs, inputs], values: self.weight.transpose().as_slice().into() };
        let bias = Array { shape: vec![1, outputs], values: self.bias.as_slice().into() };
        [(format!("{name}.weight"), weight), (format!("{name}.bias"), bias)].into()
    }
}

/// One weight per example of these soft labels, with mean 1.
pub(crate) fn example_weights(labels: &Matrix) -> DVector<f32> {
    let weights = labels.tr_mul(&labels.column_mean().map(|share| share.max(1e-9).powf(RARITY_POWER)));
    &weights / weights.mean()
}

/// The softmax of each example's scores.
pub(crate) fn soft_labels(scores: &Matrix, temperature: f32) -> Matrix {
    let mut labels = scores / temperature;
    for mut column in labels.column_iter_mut() {
        let peak = column.max();
        column.apply(|score| *score = (*score - peak).exp().max(1e-20));
        column /= column.sum();
    }
    labels
}

/// What to add to each class's scores so that their soft labels come in the given shares.
pub(crate) fn balancing_offsets(scores: &Matrix, temperature: f32, shares: &DVector<f32>) -> DVector<f32> {
    let (labels, mut factors) = (soft_labels(scores, temperature).cast::<f64>(), DVector::repeat(shares.len(), 1.0));
    for _ in 0..BALANCING_ROUNDS {
        let reach = &labels * labels.tr_mul(&factors).map(f64::recip) / labels.ncols() as f64;
        factors = shares.map(|share| f64::from(share).max(1e-9)).component_div(&reach);
    }
    factors.map(|factor| temperature * factor.ln() as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_penalty_recovers_labels_that_are_linear_in_the_features() {
        let features = Matrix::from_fn(2, 9, |row, i| ((i * (row + 2)) % 5) as f32 + 10.0);
        let first = |i: usize| 0.1 * (features[(0, i)] - features[(1, i)]) + 0.5;
        let labels = Matrix::from_fn(2, 9, |class, i| if class == 0 { first(i) } else { 1.0 - first(i) });
        assert!((Affine::fit(&features, &labels, 1e-6).unwrap().apply(&features) - labels).norm() < 1e-4);
    }

    #[test]
    fn offsets_give_each_class_its_share() {
        let scores = Matrix::from_fn(3, 50, |class, i| ((i * 7 + class * i * i) % 11) as f32 / 11.0);
        let shares = DVector::from_vec(vec![0.7, 0.25, 0.05]);
        let moved = less_mean(scores.clone(), &-balancing_offsets(&scores, 0.2, &shares));
        assert!((soft_labels(&moved, 0.2).column_mean() - shares).norm() < 1e-3);
    }
}
