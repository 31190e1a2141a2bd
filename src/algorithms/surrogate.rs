//! A small Gaussian process that stands in for an expensive measurement while the best inputs are sought.
//!
//! Near an optimum, points lie close and may have no noise, which takes f64. The trained GPs of `nn` have only f32.

use nalgebra::{DMatrix, DVector};

use super::slips::Normal;
use crate::parallel;
use crate::{Error, Result};

/// Each point is a column. Its coordinates should have a standard deviation of about 1.
pub type Points = DMatrix<f64>;

const FITTING_STEPS: usize = 80;
/// A variance that is added to the noise, in standardised values.
const JITTER: f64 = 1e-7;
const POINTS_IN_A_JOB: usize = 128;

/// What is expected before any value is seen.
#[derive(Clone, Copy)]
pub struct Prior {
    /// A length scale, over the root of the number of coordinates.
    pub length: f64,
    /// The noise's standard deviation.
    pub noise: f64,
}

/// A GP with a Matérn-5/2 kernel, conditioned on the known points.
#[derive(Clone)]
pub struct Surrogate {
    inverse_lengths: DVector<f64>,
    signal: f64,
    noise: f64,
    mean: f64,
    /// The known points, divided by the length scales.
    known: Points,
    /// The inverse of the lower Cholesky factor of their covariance, and that times their values less the mean.
    whitener: DMatrix<f64>,
    whitened: DVector<f64>,
}

/// The fitting of the logarithms of the hyperparameters: a length for each coordinate, the signal's size, and the
/// noise's.
pub(super) struct Fitting<'a> {
    pub points: &'a Points,
    pub values: DVector<f64>,
    /// Each value's own variance, beside the noise that all values share.
    pub doubts: DVector<f64>,
    pub prior: Prior,
}

/// Climbs a density by resilient propagation: a step grows while its slope keeps its sign.
pub(super) struct Ascent {
    pub logs: DVector<f64>,
    steps: DVector<f64>,
    last_gradient: DVector<f64>,
}

impl From<DVector<f64>> for Ascent {
    fn from(logs: DVector<f64>) -> Self {
        Self { steps: DVector::repeat(logs.len(), 0.1), last_gradient: DVector::zeros(logs.len()), logs }
    }
}

impl Ascent {
    pub fn step(&mut self, gradient: DVector<f64>) {
        for (i, step) in self.steps.iter_mut().enumerate() {
            *step = f64::min(*step * if gradient[i] * self.last_gradient[i] >= 0.0 { 1.2 } else { 0.5 }, 0.5);
            self.logs[i] += step.copysign(gradient[i]);
        }
        self.last_gradient = gradient;
    }
}

fn distances(a: &Points, b: &Points) -> DMatrix<f64> {
    let [squares_a, squares_b] = [a, b].map(|points| points.component_mul(points).row_sum());
    let products = a.transpose() * b;
    products.map_with_location(|i, j, product| (5.0 * (squares_a[i] + squares_b[j] - 2.0 * product).max(0.0)).sqrt())
}

fn matern(r: f64) -> f64 {
    (1.0 + r + r * r / 3.0) * (-r).exp()
}

fn scaled(points: &Points, factors: &DVector<f64>) -> Points {
    points.map_with_location(|coordinate, _, value| value * factors[coordinate])
}

impl Fitting<'_> {
    /// The centre and the standard deviation of a logarithm's normal prior.
    fn prior(&self, index: usize) -> [f64; 2] {
        match index.checked_sub(self.points.nrows()) {
            None => [(self.prior.length * (self.points.nrows() as f64).sqrt()).ln(), 0.8],
            Some(0) => [0.0, 0.5],
            Some(_) => [self.prior.noise.ln(), 1.5],
        }
    }

    /// The GP with these hyperparameters, and the logarithm of its posterior density.
    pub fn condition(&self, logs: &DVector<f64>) -> Option<(Surrogate, f64)> {
        let (width, count) = self.points.shape();
        let inverse_lengths = logs.rows(0, width).map(|log| (-log).exp());
        let [signal, noise] = [(2.0 * logs[width]).exp(), (2.0 * logs[width + 1]).exp() + JITTER];
        let known = scaled(self.points, &inverse_lengths);
        let covariance = distances(&known, &known).map(|r| signal * matern(r))
            + DMatrix::from_diagonal(&self.doubts.add_scalar(noise));
        let whitener = covariance.cholesky()?.l().solve_lower_triangular(&DMatrix::identity(count, count))?;
        // The plain mean would count each of the many points near the optimum, and make all unknown places look good.
        let ones = whitener.column_sum();
        let values = &whitener * &self.values;
        let mean = ones.dot(&values) / ones.norm_squared();
        let whitened = values - ones * mean;
        let penalty = |(index, log): (usize, &f64)| {
            let [centre, std] = self.prior(index);
            ((log - centre) / std).powi(2)
        };
        let penalties = whitened.norm_squared() + logs.iter().enumerate().map(penalty).sum::<f64>();
        let density = whitener.diagonal().map(f64::ln).sum() - penalties / 2.0;
        Some((Surrogate { inverse_lengths, signal, noise, mean, known, whitener, whitened }, density))
    }

    /// The gradient of the log posterior density.
    pub fn gradient(&self, logs: &DVector<f64>, gp: &Surrogate) -> DVector<f64> {
        let Surrogate { signal, noise, known, whitener, whitened, .. } = gp;
        let weights = whitener.tr_mul(whitened);
        let by_covariance = &weights * weights.transpose() - whitener.transpose() * whitener;
        let distances = distances(known, known);
        let by_square = by_covariance.zip_map(&distances, |by, r| by * signal * 5.0 / 3.0 * (1.0 + r) * (-r).exp());
        let by_lengths =
            known.component_mul(known) * by_square.column_sum() - (known * by_square).component_mul(known).column_sum();
        let by_signal = signal * by_covariance.dot(&distances.map(matern));
        let all = by_lengths.iter().copied().chain([by_signal, (noise - JITTER) * by_covariance.trace()]);
        let with_prior = |(index, slope): (usize, f64)| {
            let [centre, std] = self.prior(index);
            slope - (logs[index] - centre) / (std * std)
        };
        DVector::from_iterator(logs.len(), all.enumerate().map(with_prior))
    }

    /// The hyperparameters that are likeliest before any value is seen.
    pub fn start(&self) -> DVector<f64> {
        DVector::from_fn(self.points.nrows() + 2, |index, _| self.prior(index)[0])
    }

    /// The likeliest hyperparameters.
    fn mode(&self) -> DVector<f64> {
        let mut ascent = Ascent::from(self.start());
        let mut best = (self.start(), f64::MIN);
        for _ in 0..FITTING_STEPS {
            let Some((gp, density)) = self.condition(&ascent.logs).filter(|_| ascent.steps.max() > 0.01) else { break };
            if density > best.1 {
                best = (ascent.logs.clone(), density);
            }
            ascent.step(self.gradient(&ascent.logs, &gp));
        }
        best.0
    }
}

impl Surrogate {
    /// The `values` should be standardised. The hyperparameters are the posterior mode; averaging over draws gained
    /// nothing.
    pub fn fit(points: &Points, values: &[f64], prior: Prior) -> Result<Self> {
        let doubts = DVector::zeros(values.len());
        let fitting = Fitting { points, values: DVector::from_column_slice(values), doubts, prior };
        Ok(fitting.condition(&fitting.mode()).ok_or(Error::NotPositiveDefinite)?.0)
    }

    /// For each of the scaled `points`, a column of its whitened covariances with the known points.
    fn explained(&self, points: &Points) -> DMatrix<f64> {
        &self.whitener * distances(&self.known, points).map(|r| self.signal * matern(r))
    }

    /// The function's value at each point, without noise.
    pub fn predict(&self, points: &Points) -> Vec<Normal> {
        let normal = |column: nalgebra::DVectorView<f64>| Normal {
            mean: self.mean + column.dot(&self.whitened),
            std: (self.signal - column.norm_squared()).max(JITTER).sqrt(),
        };
        let job = |columns: std::ops::Range<usize>| {
            let own = points.columns(columns.start, columns.len()).into();
            Vec::from_iter(self.explained(&scaled(&own, &self.inverse_lengths)).column_iter().map(normal))
        };
        parallel::flat_map_ranges(points.ncols(), POINTS_IN_A_JOB, &job)
    }

    /// For each known point, by how much its value exceeds the prediction from all other points, and the standard
    /// deviation that this error should have.
    pub fn left_out_errors(&self) -> Vec<Normal> {
        let error = |column: nalgebra::DVectorView<f64>| Normal {
            mean: column.dot(&self.whitened) / column.norm_squared(),
            std: column.norm().recip(),
        };
        self.whitener.column_iter().map(error).collect()
    }

    /// The standard deviation of a measurement about the function.
    pub fn noise(&self) -> f64 {
        self.noise.sqrt()
    }

    /// Takes a `point` as measured, with the value that is predicted for it. That leaves all means as they are, and
    /// lowers the variances around it.
    pub fn expect(&mut self, point: &Points) {
        self.observe(point, 0.0, 0.0);
    }

    /// Adds a `point` whose value exceeds its prediction by a `surprise`, and has a variance of its own, its `doubt`.
    pub(super) fn observe(&mut self, point: &Points, surprise: f64, doubt: f64) {
        let point = scaled(point, &self.inverse_lengths);
        let count = self.whitened.len();
        let explained = self.explained(&point);
        let std = ((self.signal - explained.norm_squared()).max(0.0) + self.noise + doubt).sqrt();
        let row = (explained.tr_mul(&self.whitener) / -std).insert_column(count, 1.0 / std);
        self.whitener.resize_mut(count + 1, count + 1, 0.0);
        self.whitener.row_mut(count).copy_from(&row);
        self.whitened.extend([surprise / std]);
        self.known.extend([point.column(0)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    const PRIOR: Prior = Prior { length: 1.0, noise: 0.1 };

    fn points(count: usize, seed: u64) -> Points {
        Points::from_fn(3, count, |axis, i| (Key(seed).at(axis).at(i).0 % 3000) as f64 / 1000.0 - 1.5)
    }

    /// The third coordinate plays no part.
    fn values(points: &Points) -> Vec<f64> {
        points.column_iter().map(|x| (2.0 * x[0]).sin() + 0.5 * x[1] * x[1]).collect()
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_density() {
        let points = &points(12, 0);
        let fitting =
            Fitting { points, values: values(points).into(), doubts: DVector::repeat(12, 0.01), prior: PRIOR };
        let logs = DVector::from_vec(vec![0.1, -0.3, 0.7, 0.2, -1.0]);
        let gradient = fitting.gradient(&logs, &fitting.condition(&logs).unwrap().0);
        for index in 0..logs.len() {
            let at = |step: f64| {
                fitting.condition(&logs.map_with_location(|i, _, log| log + step * f64::from(i == index))).unwrap().1
            };
            assert!(((at(1e-5) - at(-1e-5)) / 2e-5 - gradient[index]).abs() < 1e-4, "{index}");
        }
    }

    #[test]
    fn it_learns_a_function_and_an_expected_point_only_takes_doubt_away() -> Result<()> {
        let (known, new) = (points(50, 0), points(200, 1));
        let mut gp = Surrogate::fit(&known, &values(&known), PRIOR)?;
        let before = gp.predict(&new);
        assert!(
            before.iter().zip(values(&new)).map(|(it, truth)| (it.mean - truth).powi(2)).sum::<f64>() / 200.0 < 0.003
        );
        gp.expect(&new.select_columns(&[0]));
        let after = gp.predict(&new);
        assert!(before.iter().zip(&after).all(|(a, b)| (a.mean - b.mean).abs() < 1e-9 && b.std <= a.std + 1e-9));
        assert!(after[0].std <= gp.noise());
        Ok(())
    }
}
