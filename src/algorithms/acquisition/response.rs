//! What the measurements of one quantity say about its value at other points.

use rand::seq::SliceRandom;

use crate::algorithms::improvement::log_chance_between;
use crate::algorithms::slips::Normal;
use crate::algorithms::surrogate::{Points, Prior, Surrogate};
use crate::metrics::ranked;
use crate::ordering::OrderBy;
use crate::{Key, Result};

/// A surrogate learns from at most this many measurements: half are the best, and half are drawn from the rest.
pub(super) const MOST_MEASUREMENTS: usize = 300;
/// The bad tail is compressed from about this many times the good half's mean distance from the median.
const KNEE: f64 = 3.0;
/// The share of measurements that an interval should hold, and how many standard deviations that takes.
pub const LEVEL: f64 = 0.9;
pub const REACH: f64 = 1.645;
/// The surrogate's own standard deviation counts as much as this many leave-one-out errors.
const PRIOR_ERRORS: f64 = 10.0;
/// How much wider an interval gets for each hyperparameter per point.
const WIDENING_PER_PARAMETER: f64 = 1.5;

/// With fewer values, any of them may look mistyped.
const FEWEST_TO_JUDGE: usize = 10;
const MOST_SUSPECTS: usize = 3;
/// A value is a suspect from the first number of standard deviations. Predicted without the suspects, it looks mistyped
/// from the second number, if a slipped point or sign would put it right, and otherwise from the third.
const DEVIATIONS: [f64; 3] = [2.5, 5.0, 12.0];
/// Among very many values, none is judged unless the worst is this many standard deviations out.
const WORST_DEVIATIONS: f64 = 4.0;
const SLIPS: [f64; 7] = [10.0, 0.1, 100.0, 0.01, 1e3, 1e-3, -1.0];

/// What is known of a quantity. Higher values are better, and they must not all be equal.
pub struct Measurements {
    pub points: Points,
    pub values: Vec<f64>,
}

/// An increasing map that standardises a quantity's values. It compresses the bad tail: how badly an experiment fails
/// is of no interest, and would set the surrogate's scale.
#[derive(Clone)]
pub(super) struct Warp {
    median: f64,
    knee: f64,
    mean: f64,
    std: f64,
}

impl Warp {
    fn fit(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let median = sorted[sorted.len() / 2];
        let distance =
            |values: &[f64]| values.iter().map(|value| (value - median).abs()).sum::<f64>() / values.len() as f64;
        let knee = KNEE * distance(&sorted[sorted.len() / 2..]).max(0.1 * distance(&sorted));
        let unscaled = Self { median, knee, mean: 0.0, std: 1.0 };
        let warped = nalgebra::DVector::from_iterator(values.len(), values.iter().map(|&value| unscaled.apply(value)));
        Self { mean: warped.mean(), std: warped.variance().sqrt(), ..unscaled }
    }

    pub fn apply(&self, value: f64) -> f64 {
        let lead = (value - self.median) / self.knee;
        (if lead < 0.0 { lead.asinh() } else { lead } - self.mean) / self.std
    }

    fn undo(&self, warped: f64) -> f64 {
        let lead = self.mean + self.std * warped;
        self.median + self.knee * if lead < 0.0 { lead.sinh() } else { lead }
    }
}

/// A surrogate of a quantity's warped values, with intervals that its leave-one-out errors have calibrated.
#[derive(Clone)]
pub struct Response {
    pub(super) warp: Warp,
    pub(super) surrogate: Surrogate,
    /// The factor that calibrates the surrogate's standard deviations.
    pub(super) widening: f64,
    /// For each value that was fitted: its index among the measurements, and its error in standard deviations.
    deviations: Vec<(usize, f64)>,
    /// The size of a leave-one-out error, in the quantity's own unit.
    pub error: f64,
}

impl Response {
    pub fn fit(Measurements { points, values }: &Measurements, prior: Prior, key: Key) -> Result<Self> {
        let mut kept = Vec::from_iter(0..values.len());
        if values.len() > MOST_MEASUREMENTS {
            kept = ranked(values);
            kept[MOST_MEASUREMENTS / 2..].shuffle(&mut key.named("kept").rng());
            kept.truncate(MOST_MEASUREMENTS);
        }
        let warp = Warp::fit(values);
        let warped = Vec::from_iter(kept.iter().map(|&i| warp.apply(values[i])));
        let points = points.select_columns(&kept);
        let surrogate = Surrogate::fit(&points, &warped, prior)?;
        let errors = surrogate.left_out_errors();
        let unwarped =
            warped.iter().zip(&errors).map(|(&value, error)| warp.undo(value) - warp.undo(value - error.mean));
        let error = unwarped.fold(0.0, f64::hypot) / (kept.len() as f64).sqrt();
        let deviations =
            Vec::from_iter(kept.into_iter().zip(errors.iter().map(|error| (error.mean / error.std).abs())));
        let widening = widening(deviations.iter().map(|it| it.1).collect(), points.nrows() + 2);
        Ok(Self { warp, surrogate, widening, deviations, error })
    }

    /// The warped measurement at each point, noise included, before calibration.
    pub(super) fn measurements(&self, points: &Points) -> Vec<Normal> {
        let noise = self.surrogate.noise();
        self.surrogate.predict(points).into_iter().map(|it| Normal { std: it.std.hypot(noise), ..it }).collect()
    }

    fn calibrated(&self, points: &Points) -> impl Iterator<Item = Normal> {
        self.measurements(points).into_iter().map(|it| Normal { std: self.widening * it.std, ..it })
    }

    /// For each point: the median of the measurement, and the ends of an interval that holds it with a chance of
    /// [`LEVEL`].
    pub fn predict(&self, points: &Points) -> Vec<[f64; 3]> {
        let ends = |Normal { mean, std }| [0.0, -REACH, REACH].map(|reach| self.warp.undo(mean + reach * std));
        self.calibrated(points).map(ends).collect()
    }

    /// For each point, the logarithms of the chances that its measurement lies between the `ends`, and that its true
    /// value does.
    pub fn log_chances(&self, points: &Points, ends: [f64; 2]) -> Vec<[f64; 2]> {
        let ends = ends.map(|end| self.warp.apply(end));
        let both = |Normal { mean, std }| {
            let stds = [std.hypot(self.surrogate.noise()), std];
            stds.map(|std| log_chance_between(Normal { mean, std: self.widening * std }, ends))
        };
        self.surrogate.predict(points).into_iter().map(both).collect()
    }

    /// Takes a point as measured, with the value that is predicted for it.
    pub fn expect(&mut self, point: &Points) {
        self.surrogate.expect(point);
    }

    /// The values that look mistyped, each as its index and what the others suggest. It takes what it was fitted with.
    pub fn mistyped(&self, Measurements { points, values }: &Measurements, prior: Prior) -> Result<Vec<(usize, f64)>> {
        let mut suspects = Vec::from_iter(self.deviations.iter().filter(|it| it.1 > DEVIATIONS[0]));
        suspects.order_by(|a, b| b.1.total_cmp(&a.1));
        // A second fit is worth its time only if some value is far enough out, though it has raised the noise itself.
        let least_worst = WORST_DEVIATIONS / (1.0 + DEVIATIONS[1].powi(2) / values.len() as f64).sqrt();
        if suspects.first().is_none_or(|worst| worst.1 < least_worst) {
            return Ok(Vec::new());
        }
        let suspects = Vec::from_iter(suspects.into_iter().take(MOST_SUSPECTS).map(|it| it.0));
        let others = Vec::from_iter(self.deviations.iter().map(|it| it.0).filter(|i| !suspects.contains(i)));
        if values.len() < FEWEST_TO_JUDGE || others.iter().all(|&i| values[i] == values[others[0]]) {
            return Ok(Vec::new());
        }
        // A wrong value spoils the surrogate that should find it, so the judge is fitted without the suspects.
        let trusted = Measurements {
            points: points.select_columns(&others),
            values: others.iter().map(|&i| values[i]).collect(),
        };
        let judge = Self::fit(&trusted, prior, Key(0))?;
        let verdict = |(&i, expected): (&usize, Normal)| {
            let deviations = |value: f64| (judge.warp.apply(value) - expected.mean).abs() / expected.std;
            let is_slip = SLIPS.iter().any(|factor| deviations(factor * values[i]) < DEVIATIONS[0]);
            let least = if is_slip { DEVIATIONS[1] } else { DEVIATIONS[2] };
            (deviations(values[i]) > least).then(|| (i, judge.warp.undo(expected.mean)))
        };
        Ok(suspects.iter().zip(judge.calibrated(&points.select_columns(&suspects))).filter_map(verdict).collect())
    }
}

/// The factor on a surrogate's standard deviations with which its intervals hold their share of the leave-one-out
/// `deviations`. The hyperparameters have seen every point, so it grows where there are few points for each of them.
fn widening(mut deviations: Vec<f64>, parameters: usize) -> f64 {
    deviations.sort_by(f64::total_cmp);
    let count = deviations.len() as f64;
    let rank = ((count + 1.0) * LEVEL).ceil().min(count) as usize;
    let of_errors = (count * deviations[rank - 1] / REACH + PRIOR_ERRORS) / (count + PRIOR_ERRORS);
    of_errors * (1.0 + WIDENING_PER_PARAMETER * parameters as f64 / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warp_is_undone_and_standardises_even_a_plateau() {
        for values in [[1.0, 2.0, 3.0, -1e6, 4.0], [5.0, 5.0, 5.0, 5.0, 0.0]] {
            let warp = Warp::fit(&values);
            assert!(values.iter().all(|&value| (warp.undo(warp.apply(value)) - value).abs() < 1e-6));
            assert!((values.iter().map(|&value| warp.apply(value).powi(2)).sum::<f64>() - 5.0).abs() < 1e-9);
        }
    }

    #[test]
    fn intervals_follow_the_size_of_the_leave_one_out_errors() {
        let for_errors_up_to = |most: f64| widening((1..=1000).map(|i| most * f64::from(i) / 1000.0).collect(), 0);
        for most in [1.0, 4.0] {
            assert!((REACH * for_errors_up_to(most) / most - LEVEL).abs() < 0.01, "{most}");
        }
    }
}
