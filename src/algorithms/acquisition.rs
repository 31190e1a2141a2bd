//! How much a measurement at a point promises for one goal or several, given the measurements that are made or already
//! chosen.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::OnProgress;
use super::improvement::log_improvement;
use super::slips::Normal;
use super::surrogate::{Points, Prior, Surrogate};
use crate::metrics::ranked;
use crate::{Key, Result};

/// A surrogate learns from at most this many measurements: half are the best, and half are drawn from the rest.
const MOST_MEASUREMENTS: usize = 300;
/// The bad tail is compressed from about this many times the good half's mean distance from the median.
const KNEE: f64 = 3.0;
/// The trade-off is sought this far past its known ends, as a share of its width.
const MARGIN: f64 = 0.1;
/// The least width of the trade-off, in standard deviations of a goal.
const NARROWEST_FRONT: f64 = 0.5;

/// A known value keeps this share of its standard deviation, so that nothing is divided by zero.
const LEAST_STRETCH: f64 = 1e-3;

/// How much wider an interval gets for each hyperparameter per point.
const WIDENING_PER_PARAMETER: f64 = 1.5;

/// What is known of a goal. Higher values are better, and they must not all be equal.
pub struct Measurements {
    pub points: Points,
    pub values: Vec<f64>,
}

/// An increasing map that standardises a goal's values. It compresses the bad tail: how badly an experiment fails is of
/// no interest, and would set the surrogate's scale.
#[derive(Clone)]
struct Warp {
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

    fn apply(&self, value: f64) -> f64 {
        let lead = (value - self.median) / self.knee;
        (if lead < 0.0 { lead.asinh() } else { lead } - self.mean) / self.std
    }

    fn undo(&self, warped: f64) -> f64 {
        let lead = self.mean + self.std * warped;
        self.median + self.knee * if lead < 0.0 { lead.sinh() } else { lead }
    }
}

#[derive(Clone)]
struct Objective {
    warp: Warp,
    surrogate: Surrogate,
    /// The points that the surrogate was fitted to.
    points: Points,
}

impl Objective {
    fn fit(Measurements { points, values }: &Measurements, prior: Prior, key: Key) -> Result<Self> {
        let mut kept = Vec::from_iter(0..values.len());
        if values.len() > MOST_MEASUREMENTS {
            kept = ranked(values);
            kept[MOST_MEASUREMENTS / 2..].shuffle(&mut key.named("kept").rng());
            kept.truncate(MOST_MEASUREMENTS);
        }
        let warp = Warp::fit(values);
        let warped = Vec::from_iter(kept.iter().map(|&i| warp.apply(values[i])));
        let points = points.select_columns(&kept);
        Ok(Self { warp, surrogate: Surrogate::fit(&points, &warped, prior)?, points })
    }

    /// The measurement at each point, noise included.
    fn measurements(&self, points: &Points) -> Vec<Normal> {
        let noise = self.surrogate.noise();
        self.surrogate.predict(points).into_iter().map(|it| Normal { std: it.std.hypot(noise), ..it }).collect()
    }

    fn corrections(&self, points: &Points, opinions: &[Opinion]) -> Vec<Correction> {
        let correction = |(own, &Opinion { value, weight }): (Normal, &Opinion)| {
            let [mean, above] = [value.mean, value.mean + value.std].map(|value| self.warp.apply(value));
            let variance_ratio = 1.0 - weight + weight * ((above - mean) / own.std).powi(2);
            Correction { shift: weight * (mean - own.mean), stretch: variance_ratio.sqrt().max(LEAST_STRETCH) }
        };
        self.measurements(points).into_iter().zip(opinions).map(correction).collect()
    }
}

/// Another model's prediction for a goal at a point, and its weight beside the surrogate's, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Opinion {
    pub value: Normal,
    pub weight: f64,
}

/// How an [`Opinion`] changes the surrogate's mean and standard deviation.
#[derive(Clone, Copy)]
pub struct Correction {
    shift: f64,
    stretch: f64,
}

/// What one pick should improve: the least of `(value - origin) / unit` over the goals, which is a Chebyshev sum.
/// Each pick of a batch has its own weights, as in ParEGO (Knowles, 2006).
pub struct Aim {
    origins: Vec<f64>,
    units: Vec<f64>,
    /// The best posterior mean of a measured or chosen point. The best measurement may have been luck.
    best: f64,
}

#[derive(Clone)]
pub struct Acquisition {
    objectives: Vec<Objective>,
    /// The points that have been measured or chosen, and for each goal the shifts of their means.
    settled: Points,
    shifts: Vec<Vec<f64>>,
}

impl Acquisition {
    pub fn fit(goals: &[Measurements], prior: Prior, key: Key) -> Result<Self> {
        let objectives = goals.iter().enumerate().map(|(index, goal)| Objective::fit(goal, prior, key.at(index)));
        let objectives = objectives.collect::<Result<Vec<_>>>()?;
        // A point of which only the cost is known has not been measured.
        let rarest = (0..goals.len()).min_by_key(|&goal| goals[goal].values.len()).unwrap_or(0);
        let settled = objectives[rarest].points.clone();
        Ok(Self { shifts: vec![vec![0.0; settled.ncols()]; goals.len()], settled, objectives })
    }

    /// For each goal and point: the median of the measurement, and the values `reach` standard deviations below and
    /// above.
    pub fn predict(&self, points: &Points, reach: f64) -> Vec<Vec<[f64; 3]>> {
        let of_goal = |it: &Objective| {
            // The surrogate treats its hyperparameters as known, so widen its intervals where it has few points for
            // each.
            let (width, count) = it.points.shape();
            let reach = reach * (1.0 + WIDENING_PER_PARAMETER * (width + 2) as f64 / count as f64);
            let ends = |Normal { mean, std }| [0.0, -reach, reach].map(|reach| it.warp.undo(mean + reach * std));
            it.measurements(points).into_iter().map(ends).collect()
        };
        self.objectives.iter().map(of_goal).collect()
    }

    /// The aim in the direction of these `weights`, one for each goal.
    pub fn aim(&self, weights: &[f64]) -> Aim {
        let beliefs = Vec::from_iter(self.objectives.iter().map(|it| it.surrogate.predict(&self.settled)));
        let means_at =
            |i: usize| Vec::from_iter(beliefs.iter().zip(&self.shifts).map(|(own, shifts)| own[i].mean + shifts[i]));
        let means = Vec::from_iter((0..self.settled.ncols()).map(means_at));
        let front = undominated(&means);
        let span = |(goal, weight): (usize, &f64)| {
            let values = || front.iter().map(|&i| means[i][goal]);
            let most = values().fold(f64::MIN, f64::max);
            let width = (1.0 + MARGIN) * (most - values().fold(f64::MAX, f64::min)).max(NARROWEST_FRONT);
            (most - width, width * weight)
        };
        let (origins, units) =
            if weights.len() > 1 { weights.iter().enumerate().map(span).unzip() } else { (vec![0.0], vec![1.0]) };
        let reached = |means: &Vec<f64>| {
            (0..means.len()).map(|goal| (means[goal] - origins[goal]) / units[goal]).fold(f64::MAX, f64::min)
        };
        Aim { best: means.iter().map(reached).fold(f64::MIN, f64::max), origins, units }
    }

    /// The logarithm of each point's expected improvement. `corrections` has a list for each goal, or is empty.
    pub fn scores(&self, aim: &Aim, points: &Points, corrections: &[Vec<Correction>]) -> Vec<f64> {
        let beliefs = Vec::from_iter(self.objectives.iter().map(|it| it.surrogate.predict(points)));
        let value = |point: usize, goal: usize| {
            let Normal { mean, std } = beliefs[goal][point];
            let Correction { shift, stretch } =
                corrections.get(goal).map_or(Correction { shift: 0.0, stretch: 1.0 }, |own| own[point]);
            Normal { mean: (mean + shift - aim.origins[goal]) / aim.units[goal], std: stretch * std / aim.units[goal] }
        };
        let score =
            |point| log_improvement(&Vec::from_iter((0..beliefs.len()).map(|goal| value(point, goal))), aim.best);
        (0..points.ncols()).into_par_iter().map(score).collect()
    }

    /// Takes a point as chosen, so that later picks gain little from being near it. `corrections` has the point's
    /// correction for each goal, or is empty.
    pub fn choose(&mut self, point: &Points, corrections: &[Correction]) {
        for (goal, objective) in self.objectives.iter_mut().enumerate() {
            objective.surrogate.expect(point);
            self.shifts[goal].push(corrections.get(goal).map_or(0.0, |it| it.shift));
        }
        self.settled.extend([point.column(0)]);
    }

    /// For each set of `weights`, picks one of the `points`, and gives its index and score. `opinions` has a list for
    /// each goal.
    pub fn choose_among(
        mut self,
        points: &Points,
        opinions: &[Vec<Opinion>],
        weights: &[Vec<f64>],
        on_progress: &mut OnProgress,
    ) -> Result<Vec<(usize, f64)>> {
        let corrections =
            Vec::from_iter(self.objectives.iter().zip(opinions).map(|(it, own)| it.corrections(points, own)));
        let mut left = Vec::from_iter(0..points.ncols());
        let mut picks = Vec::new();
        for own in weights {
            let scores = self.scores(&self.aim(own), points, &corrections);
            let Some(pick) = left.iter().copied().max_by(|&a, &b| scores[a].total_cmp(&scores[b])) else { break };
            left.retain(|&other| other != pick);
            self.choose(&points.select_columns(&[pick]), &Vec::from_iter(corrections.iter().map(|all| all[pick])));
            picks.push((pick, scores[pick]));
            on_progress(picks.len(), weights.len())?;
        }
        Ok(picks)
    }
}

/// The indices of the `points` that no other equals or beats in every coordinate: the Pareto front.
pub fn undominated(points: &[Vec<f64>]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..points.len());
    let mut front = Vec::<usize>::new();
    // In this order, a point can be beaten only by one before it.
    order.sort_by(|&a, &b| points[b].partial_cmp(&points[a]).unwrap_or(std::cmp::Ordering::Equal));
    for i in order {
        if !front.iter().any(|&other| points[other].iter().zip(&points[i]).all(|(other, own)| other >= own)) {
            front.push(i);
        }
    }
    front
}

/// Weights of the goals for each of `count` picks. Each set sums to 1, and together they cover all such sets evenly.
pub fn spread_weights(goals: usize, count: usize, rng: &mut impl Rng) -> Vec<Vec<f64>> {
    let mut all = vec![vec![1.0]; count];
    let mut strata = Vec::from_iter(0..count);
    for later_goals in (1..goals).rev() {
        strata.shuffle(rng);
        for (weights, &stratum) in all.iter_mut().zip(&strata) {
            let quantile = (stratum as f64 + rng.random_range(0.1..0.9)) / count as f64;
            let left = weights.pop().unwrap_or(1.0);
            let rest = left * quantile.powf(1.0 / later_goals as f64);
            weights.extend([left - rest, rest]);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_has_no_beaten_point_and_no_copy() {
        let points = [[1.0, 3.0], [2.0, 2.0], [1.0, 2.0], [3.0, 0.0], [2.0, 2.0], [0.0, 3.0]].map(Vec::from);
        assert_eq!(undominated(&points), [3, 1, 0]);
    }

    #[test]
    fn the_weights_of_two_goals_fall_one_in_each_stratum() {
        let all = spread_weights(2, 5, &mut Key(0).rng());
        let mut strata = Vec::from_iter(all.iter().map(|weights| (5.0 * weights[0]) as usize));
        strata.sort_unstable();
        assert_eq!(strata, [0, 1, 2, 3, 4]);
        for weights in spread_weights(4, 7, &mut Key(0).rng()) {
            assert!(weights.len() == 4 && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-12, "{weights:?}");
        }
    }

    #[test]
    fn a_warp_is_undone_and_standardises_even_a_plateau() {
        for values in [[1.0, 2.0, 3.0, -1e6, 4.0], [5.0, 5.0, 5.0, 5.0, 0.0]] {
            let warp = Warp::fit(&values);
            assert!(values.iter().all(|&value| (warp.undo(warp.apply(value)) - value).abs() < 1e-6));
            assert!((values.iter().map(|&value| warp.apply(value).powi(2)).sum::<f64>() - 5.0).abs() < 1e-9);
        }
    }
}
