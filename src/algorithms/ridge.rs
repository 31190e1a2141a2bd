//! Linear classifiers by ridge regression.

use nalgebra::{DMatrix, DVector};

use super::matrix::{Matrix, minus, scale_rows};
use crate::nn::{Array, Arrays};
use crate::{Error, Result};

/// An example's weight is its class's share to this power, so that common classes do not crowd out a rare one.
const RARITY_POWER: f32 = -0.75;

/// The map from `x` to `weight * x + bias`.
pub struct Affine {
    pub weight: Matrix,
    pub bias: DVector<f32>,
}

impl Affine {
    /// Ridge regression of soft labels, `[classes, examples]`, on features. The bias is not penalised.
    pub fn fit(features: &Matrix, labels: &Matrix, penalty: f64) -> Result<Self> {
        let weights = example_weights(labels);
        let [mean, bias] = [features, labels].map(|matrix| matrix * &weights / weights.sum());
        let centred = minus(features.clone(), &mean);
        let weighted = scale_rows(centred.transpose(), &weights);
        let gram = (centred * &weighted).cast::<f64>() + DMatrix::identity(mean.len(), mean.len()) * penalty;
        let factor = gram.cholesky().ok_or(Error::NotPositiveDefinite)?;
        let weight = factor.solve(&(labels * weighted).transpose().cast::<f64>()).transpose().cast::<f32>();
        Ok(Self { bias: bias - &weight * mean, weight })
    }

    pub fn apply(&self, features: &Matrix) -> Matrix {
        minus(&self.weight * features, &-&self.bias)
    }

    /// Its weight and bias, as the parameters of the linear layer `name`.
    pub fn to_layer(&self, name: &str) -> Arrays {
        let (outputs, inputs) = self.weight.shape();
        let weight = Array { shape: vec![1, outputs, inputs], values: self.weight.transpose().as_slice().into() };
        let bias = Array { shape: vec![1, outputs], values: self.bias.as_slice().into() };
        [(format!("{name}.weight"), weight), (format!("{name}.bias"), bias)].into()
    }
}

/// A weight for each example of these soft labels. Rare classes weigh more, and the mean is 1.
pub fn example_weights(labels: &Matrix) -> DVector<f32> {
    let weights = labels.tr_mul(&labels.column_mean().map(|share| share.max(1e-9).powf(RARITY_POWER)));
    &weights / weights.mean()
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
}
