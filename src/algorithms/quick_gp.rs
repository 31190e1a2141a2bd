//! A Gaussian process with fixed hyperparameters, whose held-out predictions all come from its one factorisation.

use std::ops::Range;

use nalgebra::DMatrix;

use super::greedy_design::{covariances, prior_variance};
use super::matrix::Matrix;
use crate::{Error, Result};

/// For points whose mean squared length is 1, and targets whose variance is about 1.
#[derive(Clone, Copy)]
pub struct Hyperparameters {
    pub length: f32,
    pub noise: f32,
}

pub struct QuickGp {
    points: Matrix,
    hyperparameters: Hyperparameters,
    /// The inverse of the points' covariance matrix, noise included.
    inverse: DMatrix<f64>,
    /// The targets times that inverse.
    weights: DMatrix<f64>,
}

impl QuickGp {
    /// `targets` has a row for each output, and like `points` a column for each example.
    pub fn fit(points: Matrix, targets: &DMatrix<f64>, hyperparameters: Hyperparameters) -> Result<Self> {
        let mut noisy = covariances(&points, &points, hyperparameters.length).cast::<f64>();
        // A far outlier has a large variance, and rounding errors to match, so part of the jitter grows with it.
        noisy.set_diagonal(&noisy.diagonal().map(|variance| 1.0001 * variance + f64::from(hyperparameters.noise)));
        let inverse = noisy.cholesky().ok_or(Error::NotPositiveDefinite)?.inverse();
        Ok(Self { weights: targets * &inverse, points, hyperparameters, inverse })
    }

    /// The means at some points, with a row for each output.
    pub fn means(&self, points: &Matrix) -> DMatrix<f64> {
        &self.weights * covariances(&self.points, points, self.hyperparameters.length).cast::<f64>()
    }

    /// The variance of a measurement at each point.
    pub fn variances(&self, points: &Matrix) -> Vec<f64> {
        let Hyperparameters { length, noise } = self.hyperparameters;
        let with_known = covariances(&self.points, points, length).cast::<f64>();
        let explained = (&self.inverse * &with_known).component_mul(&with_known).row_sum();
        let latent = |i: usize| (f64::from(prior_variance(points, i)) - explained[i]).max(0.0);
        (0..points.ncols()).map(|i| latent(i) + f64::from(noise)).collect()
    }

    /// The means and the variances of the training points, each predicted without the block that it is in. The blocks
    /// cover all points, and `targets` are the targets that the GP was fitted to.
    pub fn held_out(&self, targets: &DMatrix<f64>, blocks: &[Range<usize>]) -> Result<(DMatrix<f64>, Vec<f64>)> {
        let mut means = targets.clone();
        let mut variances = Vec::new();
        for block in blocks {
            let precision = self.inverse.view((block.start, block.start), (block.len(), block.len()));
            let covariance = precision.cholesky().ok_or(Error::NotPositiveDefinite)?.inverse();
            let mut own = means.columns_mut(block.start, block.len());
            own -= self.weights.columns(block.start, block.len()) * &covariance;
            variances.extend(covariance.diagonal().iter());
        }
        Ok((means, variances))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn a_held_out_block_gets_the_predictions_of_a_fit_without_it() -> Result<()> {
        let draw = |row: usize, column: usize| (Key(3).at(row).at(column).0 % 100) as f32 / 100.0;
        let (points, targets) = (Matrix::from_fn(3, 12, draw), DMatrix::from_fn(2, 12, |o, i| draw(o + 5, i).into()));
        let fit = |count: usize| {
            let hyperparameters = Hyperparameters { length: 1.5, noise: 0.1 };
            QuickGp::fit(points.columns(0, count).into(), &targets.columns(0, count).into(), hyperparameters)
        };
        let (means, variances) = fit(12)?.held_out(&targets, &[0..1, 1..9, 9..12])?;
        let (without, last) = (fit(9)?, points.columns(9, 3).into());
        assert!((without.means(&last) - means.columns(9, 3)).norm() < 1e-4);
        assert!(without.variances(&last).iter().zip(&variances[9..]).all(|(a, b)| (a - b).abs() < 1e-3));
        Ok(())
    }
}
