//! The likely values of censored labels, which are only known to lie beyond a limit (a Tobit model).
//!
//! A Gaussian process of the measured labels gives the censored ones a joint normal distribution. In turn, each
//! censored label then takes its conditional mean beyond its limit. `recipes/censoring.rs` says how training uses the
//! result.

use nalgebra::{DMatrix, DVector};

use super::slips::Normal;
use crate::data::Side;

/// The most measured labels that the GP is fitted to, and the most censored labels that it imputes at a time.
const MOST_MEASURED: usize = 200;
const CENSORED_AT_ONCE: usize = 200;
/// The variances that are tried for the curved part and for the noise, beside a linear part of variance 1.
const CURVES: [f64; 3] = [0.0, 0.1, 1.0];
const NOISES: [f64; 6] = [0.001, 0.004, 0.015, 0.06, 0.2, 0.6];
const SWEEPS: usize = 60;

/// Labels on a scale on which they have a variance of about 1.
pub struct Tobit<'a> {
    /// A column for each label, with a mean squared length of 1.
    pub points: &'a DMatrix<f64>,
    pub values: &'a [f64],
    pub sides: &'a [Option<Side>],
}

/// The values of all labels, of which the censored ones that were used have moved beyond their limits.
pub struct Imputed {
    pub values: Vec<f64>,
    /// The measured labels that the process was fitted to, and their log likelihood up to a constant.
    pub measured: Vec<usize>,
    pub log_likelihood: f64,
}

impl Tobit<'_> {
    fn covariances(&self, rows: &[usize], columns: &[usize], curve: f64) -> DMatrix<f64> {
        let [a, b] = [rows, columns].map(|labels| self.points.select_columns(labels));
        let [a_lengths, b_lengths] = [&a, &b].map(|points| points.component_mul(points).row_sum());
        (a.transpose() * &b).map_with_location(|row, column, product| {
            let squared_distance = a_lengths[row] + b_lengths[column] - 2.0 * product;
            1.0 + product + curve * (-squared_distance / 2.0).exp()
        })
    }

    fn with_noise(&self, labels: &[usize], [curve, noise]: [f64; 2]) -> DMatrix<f64> {
        self.covariances(labels, labels, curve) + DMatrix::identity(labels.len(), labels.len()) * noise
    }

    /// Uses only these `labels`. `None` if no covariance matrix can be factored.
    pub fn impute(&self, labels: &[usize]) -> Option<Imputed> {
        let (censored, measured): (Vec<_>, Vec<_>) = labels.iter().partition(|&&label| self.sides[label].is_some());
        let measured = Vec::from_iter(measured.iter().copied().step_by(measured.len().div_ceil(MOST_MEASURED).max(1)));
        let known = DVector::from_iterator(measured.len(), measured.iter().map(|&label| self.values[label]));
        let fit = |variances: [f64; 2]| {
            let factor = self.with_noise(&measured, variances).cholesky()?;
            Some((-(known.dot(&factor.solve(&known)) + factor.ln_determinant()) / 2.0, variances, factor))
        };
        let settings = CURVES.into_iter().flat_map(|curve| NOISES.map(|noise| [curve, noise]));
        let (log_likelihood, variances, factor) = settings.filter_map(fit).max_by(|a, b| a.0.total_cmp(&b.0))?;

        let mut values = self.values.to_vec();
        for block in censored.chunks(CENSORED_AT_ONCE) {
            let across = self.covariances(&measured, block, variances[0]);
            let means = across.transpose() * factor.solve(&known);
            let covariance = self.with_noise(block, variances) - across.transpose() * factor.solve(&across);
            let precision = covariance.cholesky()?.inverse();
            let mut offsets = DVector::zeros(block.len());
            for (own, &label) in (0..SWEEPS).flat_map(|_| block.iter().enumerate()) {
                let variance = precision[(own, own)].recip();
                let mean = means[own] + offsets[own] - variance * precision.column(own).dot(&offsets);
                values[label] =
                    mean_beyond(Normal { mean, std: variance.sqrt() }, self.values[label], self.sides[label]?);
                offsets[own] = values[label] - means[own];
            }
        }
        Some(Imputed { values, measured, log_likelihood })
    }
}

/// The mean of the part of a normal distribution that lies on one side of a limit.
pub fn mean_beyond(Normal { mean, std }: Normal, limit: f64, side: Side) -> f64 {
    let deviations = side.sign() * (limit - mean) / std;
    let tail = libm::erfc(deviations / 2f64.sqrt()) / 2.0;
    let density = (-deviations * deviations / 2.0).exp() / std::f64::consts::TAU.sqrt();
    // Far out, the density and the tail both underflow, so use the asymptote of their ratio.
    let hazard = if deviations > 20.0 { deviations + deviations.recip() } else { density / tail };
    mean + side.sign() * std * hazard
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_that_are_cut_off_follow_the_line_of_the_measured_ones() {
        let points = DMatrix::from_fn(1, 40, |_, label| label as f64 / 11.5 - 1.7);
        let truths = Vec::from_iter((0..40).map(|label| points[label] + 0.05 * (7.0 * label as f64).sin()));
        let values = Vec::from_iter(truths.iter().map(|truth| truth.clamp(-1.2, 0.5)));
        let side = |truth: &f64| (*truth > 0.5).then_some(Side::Above).or((*truth < -1.2).then_some(Side::Below));
        let sides = Vec::from_iter(truths.iter().map(side));
        let imputed = Tobit { points: &points, values: &values, sides: &sides }.impute(&Vec::from_iter(0..40)).unwrap();
        assert!(imputed.values.iter().zip(&truths).all(|(value, truth)| (value - truth).abs() < 0.12));
    }

    #[test]
    fn half_a_normal_distribution_has_its_known_mean() {
        let standard = Normal { mean: 0.0, std: 1.0 };
        assert!((mean_beyond(standard, 0.0, Side::Below) + (2.0 / std::f64::consts::PI).sqrt()).abs() < 1e-12);
        assert!((mean_beyond(standard, 50.0, Side::Above) - 50.02).abs() < 1e-3);
        assert!(mean_beyond(standard, -50.0, Side::Above).abs() < 1e-12);
    }
}
