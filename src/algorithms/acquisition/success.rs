//! Where runs succeed: a Gaussian process whose sign decides, fitted by expectation propagation (Rasmussen and
//! Williams, 2006, section 3.6).
//!
//! Each run is replaced by a made-up measurement of the hidden function, its *site*, which has a variance of its own.
//! Given the sites this is plain regression, so it shares the surrogate's fitting.

use nalgebra::DVector;
use rand::seq::SliceRandom;

use super::response::MOST_MEASUREMENTS;
use crate::algorithms::improvement::{log_density, log_share_below};
use crate::algorithms::slips::Normal;
use crate::algorithms::surrogate::{Ascent, Fitting, Points, Prior, Surrogate};
use crate::{Error, Key, Result};

/// Runs tend to fail beyond a broad limit, such as a boiling point, and seldom by chance.
const PRIOR: Prior = Prior { length: 2.0, noise: 0.1 };
const STEPS: usize = 50;
/// All sites are updated at once, which overshoots unless each keeps this share of its last value.
const DAMPING: f64 = 0.5;
/// A run that is no surprise says next to nothing, but its site's variance must stay finite.
const LEAST_PRECISION: f64 = 1e-4;

/// A failed run tells nothing of the goals, so the failing region never stops promising much. Against that, the chance
/// of success counts to this power.
const CAUTION: f64 = 2.0;
/// A pick should be at least this share as likely to succeed as the runs that did, or else it counts to a higher power.
const LEAST_SHARE: f64 = 0.7;
const CAUTION_BELOW: f64 = 30.0;
/// Below this share, a pick is a gamble.
const SAFE_SHARE: f64 = 0.95;

#[derive(Clone)]
pub struct Success {
    hidden: Surrogate,
    /// The logarithm of the mean chance of the runs that have succeeded.
    log_usual: f64,
}

impl Success {
    /// Both the runs that have `succeeded` and those that have `failed` must have a point.
    pub fn fit(succeeded: &Points, failed: &Points, key: Key) -> Result<Self> {
        let share = (MOST_MEASUREMENTS as f64 / (succeeded.ncols() + failed.ncols()) as f64).min(1.0);
        let [succeeded, failed] = [succeeded, failed].map(|all| {
            let mut kept = Vec::from_iter(0..all.ncols());
            kept.shuffle(&mut key.named("success").rng());
            all.select_columns(&kept[..(share * all.ncols() as f64).ceil() as usize])
        });
        let mut points = succeeded.clone();
        points.extend(failed.column_iter());
        let signs = DVector::from_fn(points.ncols(), |i, _| if i < succeeded.ncols() { 1.0 } else { -1.0 });
        let doubts = DVector::repeat(signs.len(), 1.0);
        let mut fitting = Fitting { points: &points, values: signs.clone(), doubts, prior: PRIOR };
        let mut ascent = Ascent::from(fitting.start());
        let mut hidden = fitting.condition(&ascent.logs).ok_or(Error::NotPositiveDefinite)?.0;
        for _ in 0..STEPS {
            ascent.step(fitting.gradient(&ascent.logs, &hidden));
            update_sites(&mut fitting, &hidden, &signs);
            let Some((next, _)) = fitting.condition(&ascent.logs) else { break };
            hidden = next;
        }
        let mut success = Self { hidden, log_usual: 0.0 };
        let chances = success.log_chances(&succeeded).into_iter().map(f64::exp);
        success.log_usual = (chances.sum::<f64>() / succeeded.ncols() as f64).ln();
        Ok(success)
    }

    /// The hidden function at each point, noise included.
    fn beliefs(&self, points: &Points) -> impl Iterator<Item = Normal> {
        self.hidden.predict(points).into_iter().map(|it| Normal { std: it.std.hypot(self.hidden.noise()), ..it })
    }

    /// For each point, the logarithm of the chance that a run there succeeds.
    pub fn log_chances(&self, points: &Points) -> Vec<f64> {
        self.beliefs(points).map(|it| log_share_below(it.mean / it.std)).collect()
    }

    /// The logarithm of the weight of a pick that has this chance of success.
    pub fn log_weight(&self, log_chance: f64) -> f64 {
        let below_floor = (log_chance - self.log_usual - LEAST_SHARE.ln()).min(0.0);
        CAUTION * log_chance + CAUTION_BELOW * below_floor
    }

    /// Takes a single `point` as chosen, and returns whether it can be relied on to succeed. If it is a gamble, it is
    /// taken to fail. Later picks then hedge it, where they would otherwise all stake the round on the same guess.
    pub fn hedge(&mut self, point: &Points) -> bool {
        let Some(belief) = self.beliefs(point).next() else { return true };
        let is_safe = log_share_below(belief.mean / belief.std) >= self.log_usual + SAFE_SHARE.ln();
        if !is_safe {
            let [mean, precision] = site(belief, -1.0);
            self.hidden.observe(point, mean - belief.mean, 1.0 / precision);
        }
        is_safe
    }
}

/// The mean and the precision of the site that a run with this `sign` implies, beside what the other runs say of it.
fn site(by_others: Normal, sign: f64) -> [f64; 2] {
    let z = (sign * by_others.mean / by_others.std).max(-15.0);
    let hazard = (log_density(z) - log_share_below(z)).exp();
    let shrinkage = hazard * (z + hazard);
    let precision = shrinkage / (by_others.std.powi(2) * (1.0 - shrinkage));
    [by_others.mean + sign * by_others.std / (z + hazard), precision.max(LEAST_PRECISION)]
}

fn update_sites(fitting: &mut Fitting, hidden: &Surrogate, signs: &DVector<f64>) {
    for (i, error) in hidden.left_out_errors().into_iter().enumerate() {
        let variance = (error.std * error.std - fitting.doubts[i]).max(1e-9);
        let by_others = Normal { mean: fitting.values[i] - error.mean, std: variance.sqrt() };
        let [mean, precision] = site(by_others, signs[i]);
        let [old, new] = [DAMPING / fitting.doubts[i], (1.0 - DAMPING) * precision];
        fitting.values[i] = (old * fitting.values[i] + new * mean) / (old + new);
        fitting.doubts[i] = 1.0 / (old + new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(seed: u64, axis: usize, i: usize) -> f64 {
        (Key(seed).at(axis).at(i).0 % 3000) as f64 / 1000.0 - 1.5
    }

    /// The chances at 200 new points, each with its first coordinate.
    fn chances(fails: impl Fn(usize) -> bool) -> Result<Vec<(f64, f64)>> {
        let [known, new] =
            [(0, 60), (1, 200)].map(|(seed, len)| Points::from_fn(3, len, |axis, i| draw(seed, axis, i)));
        let (failed, succeeded): (Vec<_>, Vec<_>) = (0..60).partition(|&i| fails(i));
        let success = Success::fit(&known.select_columns(&succeeded), &known.select_columns(&failed), Key(0))?;
        Ok(new.row(0).iter().copied().zip(success.log_chances(&new).into_iter().map(f64::exp)).collect())
    }

    #[test]
    fn a_limit_is_learned_sharply() -> Result<()> {
        for (first, chance) in chances(|i| draw(0, 0, i) > 0.5)? {
            assert!((first > 0.1 || chance > 0.9) && (first < 0.9 || chance < 0.1), "{first}: {chance}");
        }
        Ok(())
    }

    #[test]
    fn failures_by_chance_give_their_rate() -> Result<()> {
        let errors = chances(|i| i % 4 == 0)?.into_iter().map(|(_, chance)| (chance - 0.75).abs());
        let mean_error = errors.sum::<f64>() / 200.0;
        assert!(mean_error < 0.12, "{mean_error}");
        Ok(())
    }
}
