//! A Gaussian process with fixed hyperparameters. Its variance needs no labels, so each pick can be conditioned on at once.

use nalgebra::{Cholesky, DVector, Dyn};

use super::space::Space;
use crate::recipes::pool::report;
use crate::recipes::subspace::Matrix;
use crate::train::Observer;
use crate::{Error, Result};

/// In units of the root mean square distance from the centre.
const LENGTH: f32 = 1.5;
const SLOPE: f32 = 0.3;
const NOISE: f32 = 0.1;
/// The variance is summed over this many of the candidates.
const TARGETS: usize = 2000;

/// Matérn-5/2 and a linear term, between the columns of `a` and those of `b`.
fn prior(a: &Matrix, b: &Matrix) -> Matrix {
    let [squares_a, squares_b] = [a, b].map(|points| points.component_mul(points).row_sum());
    (a.transpose() * b).map_with_location(|i, j, product| {
        let r = (5.0 * (squares_a[i] + squares_b[j] - 2.0 * product).max(0.0)).sqrt() / LENGTH;
        (1.0 + r + r * r / 3.0) * (-r).exp() + SLOPE * product
    })
}

fn factor(known: &Matrix) -> Result<Cholesky<f32, Dyn>> {
    let mut noisy = prior(known, known);
    // The second term keeps up with the rounding of far outliers.
    noisy.set_diagonal(&noisy.diagonal().map(|variance| variance + NOISE + 1e-4 * variance));
    noisy.cholesky().ok_or(Error::NotPositiveDefinite)
}

/// Over some candidates. Their covariance is the prior's less `explained * explained'`.
pub(super) struct Posterior {
    candidates: Matrix,
    /// A column for each known example and each pick.
    explained: Matrix,
    variances: DVector<f32>,
    picks: Vec<(usize, f64)>,
    is_picked: Vec<bool>,
}

impl Posterior {
    /// The mean over the whole pool, from a value for each known example.
    pub fn mean(space: &Space, values: &[f32]) -> Result<Vec<f64>> {
        let (known, places) = (space.known(), Vec::from_iter(0..space.pooled()));
        let weights = factor(&known)?.solve(&DVector::from_column_slice(values));
        let chunks = places.chunks(1024).map(|places| prior(&space.pool(places), &known) * &weights);
        Ok(chunks.flat_map(|means| means.iter().map(|&mean| f64::from(mean)).collect::<Vec<_>>()).collect())
    }

    pub fn new(space: &Space, places: &[usize]) -> Result<Self> {
        let (known, candidates) = (space.known(), space.pool(places));
        let solved = factor(&known)?.l().solve_lower_triangular(&prior(&known, &candidates));
        let explained = solved.ok_or(Error::NotPositiveDefinite)?.transpose();
        let variance = |i: usize| 1.0 + SLOPE * candidates.column(i).norm_squared() - explained.row(i).norm_squared();
        let variances = DVector::from_fn(places.len(), |i, _| variance(i).max(1e-6));
        Ok(Self { candidates, explained, variances, picks: Vec::new(), is_picked: vec![false; places.len()] })
    }

    /// Each pick is the candidate that lowers the summed variance most.
    pub fn cover(mut self, count: usize, observer: &mut Observer) -> Result<Vec<(usize, f64)>> {
        let targets = TARGETS.min(self.candidates.ncols());
        let mut covariance = prior(&self.candidates.columns(0, targets).into(), &self.candidates)
            - self.explained.rows(0, targets) * self.explained.transpose();
        let total = self.variances.rows(0, targets).sum();
        while self.picks.len() < count {
            let gain = |i: usize, variance: f32| covariance.column(i).norm_squared() / (variance + NOISE) / total;
            let column = self.pick(gain, count, observer)?;
            covariance.ger(-1.0, &column.rows(0, targets), &column, 1.0);
        }
        Ok(self.picks)
    }

    /// Each pick is the candidate with the highest chance, discounted by how much the picks so far say about it.
    pub fn hunt(mut self, chances: &[f64], count: usize, observer: &mut Observer) -> Result<Vec<(usize, f64)>> {
        let before = self.variances.clone();
        while self.picks.len() < count {
            self.pick(
                |i, variance| chances[i].clamp(0.0, 1.0) as f32 * (variance / before[i]).sqrt(),
                count,
                observer,
            )?;
        }
        Ok(self.picks)
    }

    /// Takes the candidate with the highest gain, conditions on it, and returns the column that this adds.
    fn pick(
        &mut self,
        gain: impl Fn(usize, f32) -> f32,
        count: usize,
        observer: &mut Observer,
    ) -> Result<DVector<f32>> {
        report(observer, "choosing", self.picks.len(), count)?;
        let open = (0..self.variances.len()).filter(|&i| !self.is_picked[i]);
        let best = open.map(|i| (i, gain(i, self.variances[i]))).max_by(|a, b| a.1.total_cmp(&b.1));
        let (best, gain) = best.ok_or_else(|| Error::input("no unlabeled example is left to suggest"))?;
        let covariances = prior(&self.candidates.columns(best, 1).into(), &self.candidates).row(0).transpose()
            - &self.explained * self.explained.row(best).transpose();
        let column = covariances / (self.variances[best] + NOISE).sqrt();
        self.variances.zip_apply(&column, |variance, part| *variance = (*variance - part * part).max(1e-6));
        self.explained.extend([column.clone()]);
        self.picks.push((best, gain.into()));
        self.is_picked[best] = true;
        Ok(column)
    }
}
