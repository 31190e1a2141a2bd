//! Choosing a batch of points to label, one at a time, under a Gaussian process with fixed hyperparameters.
//!
//! A GP's variance does not depend on the labels, so each pick is conditioned on at once, by an update of rank one.
//! That needs the covariance between all candidates, which the trained GPs of `nn` never form.

use nalgebra::{Cholesky, DVector, Dyn};

use super::OnProgress;
use super::matrix::Matrix;
use crate::{Error, Result};

/// The length scale, for points whose mean squared length is 1. On tables, other lengths, more noise and additive terms
/// picked no better.
const LENGTH: f32 = 1.5;
const LINEAR_VARIANCE: f32 = 0.3;
const NOISE: f32 = 0.1;
/// The variance is summed over at most this many of the candidates.
const MOST_TARGETS: usize = 2000;

/// Matérn-5/2 plus a linear term, between the columns of `a` and those of `b`.
pub(super) fn covariances(a: &Matrix, b: &Matrix, length: f32) -> Matrix {
    let [squares_a, squares_b] = [a, b].map(|points| points.component_mul(points).row_sum());
    (a.transpose() * b).map_with_location(|i, j, product| {
        let r = (5.0 * (squares_a[i] + squares_b[j] - 2.0 * product).max(0.0)).sqrt() / length;
        (1.0 + r + r * r / 3.0) * (-r).exp() + LINEAR_VARIANCE * product
    })
}

/// The covariance of point `i` with itself.
pub(super) fn prior_variance(points: &Matrix, i: usize) -> f32 {
    1.0 + LINEAR_VARIANCE * points.column(i).norm_squared()
}

fn prior(a: &Matrix, b: &Matrix) -> Matrix {
    covariances(a, b, LENGTH)
}

fn factor(known: &Matrix) -> Result<Cholesky<f32, Dyn>> {
    let mut noisy = prior(known, known);
    // A far outlier has a large variance, and rounding errors to match, so part of the jitter grows with it.
    noisy.set_diagonal(&noisy.diagonal().map(|variance| variance + NOISE + 1e-4 * variance));
    noisy.cholesky().ok_or(Error::NotPositiveDefinite)
}

/// The posterior mean at `points`, given a value at each `known` point.
pub fn posterior_mean(known: &Matrix, values: &[f32], points: &Matrix) -> Result<Vec<f64>> {
    let weights = factor(known)?.solve(&DVector::from_column_slice(values));
    let block = |first| prior(&points.columns(first, 1024.min(points.ncols() - first)).into(), known) * &weights;
    Ok((0..points.ncols()).step_by(1024).flat_map(|first| Vec::from(block(first).cast::<f64>().data)).collect())
}

/// The GP's posterior over some candidates. Their covariance is the prior's less `explained * explained'`.
pub struct Posterior {
    candidates: Matrix,
    /// A column for each known point and each pick.
    explained: Matrix,
    variances: DVector<f32>,
    is_picked: Vec<bool>,
}

impl Posterior {
    pub fn new(known: &Matrix, candidates: Matrix) -> Result<Self> {
        let solved = factor(known)?.l().solve_lower_triangular(&prior(known, &candidates));
        let explained = solved.ok_or(Error::NotPositiveDefinite)?.transpose();
        let variance = |i: usize, _| (prior_variance(&candidates, i) - explained.row(i).norm_squared()).max(1e-6);
        let variances = DVector::from_fn(candidates.ncols(), variance);
        Ok(Self { is_picked: vec![false; candidates.ncols()], candidates, explained, variances })
    }

    /// Each pick is the candidate that lowers the summed variance most. Its score is the share that it removes.
    pub fn reduce_variance(mut self, count: usize, on_progress: &mut OnProgress) -> Result<Vec<(usize, f64)>> {
        let targets = MOST_TARGETS.min(self.candidates.ncols());
        let mut covariance = prior(&self.candidates.columns(0, targets).into(), &self.candidates)
            - self.explained.rows(0, targets) * self.explained.transpose();
        let total = self.variances.rows(0, targets).sum();
        let pick = |done| {
            on_progress(done, count)?;
            let pick = self.pick(|i, variance| covariance.column(i).norm_squared() / (variance + NOISE) / total)?;
            let column = self.explained.column(self.explained.ncols() - 1);
            covariance.ger(-1.0, &column.rows(0, targets), &column, 1.0);
            Ok(pick)
        };
        (0..count).map(pick).collect()
    }

    /// Each pick is the candidate with the highest chance, discounted by how much the earlier picks say about it.
    pub fn likeliest(
        mut self,
        chances: &[f64],
        count: usize,
        on_progress: &mut OnProgress,
    ) -> Result<Vec<(usize, f64)>> {
        let before = self.variances.clone();
        let gain = |i: usize, variance: f32| chances[i].clamp(0.0, 1.0) as f32 * (variance / before[i]).sqrt();
        (0..count).map(|done| on_progress(done, count).and_then(|()| self.pick(gain))).collect()
    }

    /// Takes the candidate with the highest `gain(index, variance)`, conditions on it, and returns it with that gain.
    fn pick(&mut self, gain: impl Fn(usize, f32) -> f32) -> Result<(usize, f64)> {
        let unpicked = (0..self.variances.len()).filter(|&i| !self.is_picked[i]);
        let best = unpicked.map(|i| (i, gain(i, self.variances[i]))).max_by(|a, b| a.1.total_cmp(&b.1));
        let (best, gain) = best.ok_or_else(|| Error::input("no unlabeled example is left to suggest"))?;
        let covariances = prior(&self.candidates.columns(best, 1).into(), &self.candidates).row(0).transpose()
            - &self.explained * self.explained.row(best).transpose();
        let column = covariances / (self.variances[best] + NOISE).sqrt();
        self.variances.zip_apply(&column, |variance, part| *variance = (*variance - part * part).max(1e-6));
        self.explained.extend([column]);
        self.is_picked[best] = true;
        Ok((best, gain.into()))
    }
}
