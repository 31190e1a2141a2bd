//! How much a measurement at a point promises for one goal or several, given the measurements that are made or already
//! chosen.

mod odds;
mod response;
mod success;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

pub use self::odds::Odds;
pub use self::response::{LEVEL, Measurements, REACH, Response};
pub use self::success::Success;
use super::OnProgress;
use super::improvement::{log_improvement, log_share_below};
use super::slips::Normal;
use super::surrogate::Points;
use crate::Result;
use crate::ordering::OrderBy;
use crate::parallel;

/// The trade-off is sought this far past its known ends, as a share of its width.
const MARGIN: f64 = 0.1;
/// The least width of the trade-off, in standard deviations of a goal.
const NARROWEST_FRONT: f64 = 0.5;

/// A known value keeps this share of its standard deviation, so that nothing is divided by zero.
const LEAST_STRETCH: f64 = 1e-3;

/// An expected improvement of this many standard deviations of a goal is no reason for a pick that is predicted below the
/// average run. Other long shots still find records in real tables, until they promise next to nothing.
const LITTLE_PROMISE: f64 = 1e-3;
const NO_PROMISE: f64 = 1e-6;
/// A run beats the best only by more than this many standard deviations of a goal.
const LEAST_GAIN: f64 = 0.01;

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

impl Correction {
    const NONE: Self = Self { shift: 0.0, stretch: 1.0 };

    fn all(response: &Response, points: &Points, opinions: &[Opinion]) -> Vec<Self> {
        let correction = |(own, &Opinion { value, weight }): (Normal, &Opinion)| {
            let [mean, above] = [value.mean, value.mean + value.std].map(|value| response.warp.apply(value));
            let variance_ratio = 1.0 - weight + weight * ((above - mean) / own.std).powi(2);
            Self { shift: weight * (mean - own.mean), stretch: variance_ratio.sqrt().max(LEAST_STRETCH) }
        };
        response.measurements(points).into_iter().zip(opinions).map(correction).collect()
    }
}

/// What one pick should improve: the least of `(value - origin) / unit` over the goals, which is a Chebyshev sum.
/// Each pick of a batch has its own weights, as in ParEGO (Knowles, 2006).
pub struct Aim {
    origins: Vec<f64>,
    units: Vec<f64>,
    /// The best posterior mean of a measured or chosen point. The best measurement may have been luck.
    best: f64,
}

impl Aim {
    fn reached(&self, values: impl Iterator<Item = f64>) -> f64 {
        values.enumerate().map(|(goal, value)| (value - self.origins[goal]) / self.units[goal]).fold(f64::MAX, f64::min)
    }
}

/// One of some given points, as it was picked.
pub struct Pick {
    pub index: usize,
    pub score: f64,
    /// The chance that it succeeds and meets the bounds.
    pub chance: f64,
    /// The chance that it counts and beats the best so far, where the picks before it do not.
    pub chance_to_beat: f64,
    /// Whether no point promised any improvement, so that this is the best prediction left.
    pub is_fallback: bool,
}

#[derive(Clone)]
pub struct Acquisition {
    objectives: Vec<Response>,
    /// The measured or chosen points that count, and for each goal the shifts of their means.
    settled: Points,
    shifts: Vec<Vec<f64>>,
}

impl Acquisition {
    /// It takes a response for each goal, and the `settled` points that are to be beaten. `exact` has, for each goal,
    /// their values if those are to be taken as they stand, or is empty.
    pub fn new(objectives: Vec<Response>, settled: Points, exact: &[Option<Vec<f64>>]) -> Self {
        let shifts = |(goal, response): (usize, &Response)| match exact.get(goal) {
            Some(Some(values)) => {
                let beliefs = response.surrogate.predict(&settled);
                values.iter().zip(beliefs).map(|(&value, belief)| response.warp.apply(value) - belief.mean).collect()
            }
            Some(None) | None => vec![0.0; settled.ncols()],
        };
        Self { shifts: objectives.iter().enumerate().map(shifts).collect(), settled, objectives }
    }

    /// The aim in the direction of these `weights`, one for each goal. There is none until some point counts.
    pub fn aim(&self, weights: &[f64]) -> Option<Aim> {
        if self.settled.ncols() == 0 || self.objectives.is_empty() {
            return None;
        }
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
        let aim = Aim { origins, units, best: 0.0 };
        Some(Aim { best: means.iter().map(|own| aim.reached(own.iter().copied())).fold(f64::MIN, f64::max), ..aim })
    }

    /// For each point, each goal's value on the scale of the `aim`. `corrections` has a list for each goal, or is empty.
    fn values(&self, aim: &Aim, points: &Points, corrections: &[Vec<Correction>]) -> Vec<Vec<Normal>> {
        let beliefs = Vec::from_iter(self.objectives.iter().map(|it| it.surrogate.predict(points)));
        let value = |point: usize, goal: usize| {
            let Normal { mean, std } = beliefs[goal][point];
            let Correction { shift, stretch } = corrections.get(goal).map_or(Correction::NONE, |own| own[point]);
            Normal { mean: (mean + shift - aim.origins[goal]) / aim.units[goal], std: stretch * std / aim.units[goal] }
        };
        (0..points.ncols()).map(|point| (0..beliefs.len()).map(|goal| value(point, goal)).collect()).collect()
    }

    /// The logarithm of each point's expected improvement.
    pub fn scores(&self, aim: &Aim, points: &Points, corrections: &[Vec<Correction>]) -> Vec<f64> {
        parallel::map(&self.values(aim, points, corrections), |values| log_improvement(values, aim.best))
    }

    /// The chance that a single `point` clearly beats the best of the `aim`.
    pub fn chance_to_beat(&self, aim: &Aim, point: &Points, corrections: &[Vec<Correction>]) -> f64 {
        let log_chance = |(goal, value): (usize, &Normal)| {
            let lead = value.mean - aim.best - LEAST_GAIN / aim.units[goal];
            log_share_below(lead / (self.objectives[goal].widening * value.std))
        };
        self.values(aim, point, corrections)[0].iter().enumerate().map(log_chance).sum::<f64>().exp()
    }

    /// Takes a single point as chosen, so that later picks gain little from being near it. They must beat it if it
    /// `counts`.
    pub fn choose(&mut self, point: &Points, corrections: &[Vec<Correction>], counts: bool) {
        self.objectives.iter_mut().for_each(|objective| objective.expect(point));
        if counts {
            self.settled.extend([point.column(0)]);
            let shift = |goal: usize| corrections.get(goal).map_or(0.0, |own| own[0].shift);
            self.shifts.iter_mut().enumerate().for_each(|(goal, shifts)| shifts.push(shift(goal)));
        }
    }

    /// For each set of `weights`, picks one of the `points`. `opinions` has a list for each goal, and `within`
    /// the logarithm of each point's chance of meeting the bounds.
    pub fn choose_among(
        mut self,
        points: &Points,
        opinions: &[Vec<Opinion>],
        (within, mut success): (&[f64], Option<Success>),
        weights: &[Vec<f64>],
        on_progress: &mut OnProgress,
    ) -> Result<Vec<Pick>> {
        let corrections = self.objectives.iter().zip(opinions).map(|(it, own)| Correction::all(it, points, own));
        let corrections = Vec::from_iter(corrections);
        let at_first = self.clone();
        let odds_with = |success: &Option<Success>| {
            let mut all = Odds::of_success(success.as_ref(), points);
            all.iter_mut().zip(within).for_each(|(odds, &log_chance)| odds.add_bound(log_chance, log_chance));
            all
        };
        let odds_at_first = odds_with(&success);
        let mut left = Vec::from_iter(0..points.ncols());
        let mut picks = Vec::<Pick>::new();
        for own in weights {
            let aim = self.aim(own);
            let odds = &odds_with(&success);
            let chosen = || points.select_columns(&Vec::from_iter(picks.iter().map(|pick| pick.index)));
            let promises = aim
                .as_ref()
                .map_or_else(|| log_distances(points, &chosen()), |aim| self.scores(aim, points, &corrections));
            let score = |i: usize| promises[i] + odds[i].log_weight;
            let Some(mut index) = left.iter().copied().max_by(|&a, &b| score(a).total_cmp(&score(b))) else { break };
            let is_poor =
                self.objectives.iter().zip(opinions).any(|(it, own)| it.warp.apply(own[index].value.mean) < 0.0);
            let hopeless_aim = aim.filter(|_| score(index).exp() < if is_poor { LITTLE_PROMISE } else { NO_PROMISE });
            if let Some(aim) = &hopeless_aim {
                index = self.best_predicted(aim, opinions, odds, &left).unwrap_or(index);
            }
            left.retain(|&other| other != index);
            let point = &points.select_columns(&[index]);
            let corrections = &Vec::from_iter(corrections.iter().map(|all| vec![all[index]]));
            let beats = at_first.aim(own).map_or(1.0, |aim| self.chance_to_beat(&aim, point, corrections));
            let is_safe = success.as_mut().is_none_or(|success| success.hedge(point));
            self.choose(point, corrections, is_safe && odds[index].favour_bounds());
            let chance_to_beat = beats * odds[index].chance();
            let chance = odds_at_first[index].chance();
            picks.push(Pick {
                index,
                score: score(index).exp(),
                chance,
                chance_to_beat,
                is_fallback: hopeless_aim.is_some(),
            });
            on_progress(picks.len(), weights.len())?;
        }
        Ok(picks)
    }

    /// Among the points that are `left` and likely to count, the one of which the opinions are highest.
    fn best_predicted(&self, aim: &Aim, opinions: &[Vec<Opinion>], odds: &[Odds], left: &[usize]) -> Option<usize> {
        let predicted = |i: usize| {
            aim.reached(self.objectives.iter().zip(opinions).map(|(it, own)| it.warp.apply(own[i].value.mean)))
        };
        let likely = left.iter().copied().filter(|&i| odds[i].chance() > 0.5);
        likely.max_by(|&a, &b| predicted(a).total_cmp(&predicted(b)))
    }
}

/// The logarithm of an expected improvement, in the same order but with a short lower tail. Where next to nothing is
/// promised anywhere, the raw logarithms differ by hundreds, and would outweigh any chance of failing.
pub fn softened(log_promise: f64) -> f64 {
    let least = LITTLE_PROMISE.ln();
    if log_promise < least { least - (least - log_promise).ln_1p() } else { log_promise }
}

/// For each point, the logarithm of its distance from the nearest of the `others`, or 0 if there are none. It stands in
/// for the expected improvement while there is nothing to improve on, and keeps a batch varied.
pub fn log_distances(points: &Points, others: &Points) -> Vec<f64> {
    let nearest = |point: nalgebra::DVectorView<f64>| {
        let least = others.column_iter().map(|other| other.metric_distance(&point)).reduce(f64::min);
        least.map_or(0.0, |distance| distance.max(1e-9).ln())
    };
    points.column_iter().map(nearest).collect()
}

/// The indices of the `points` that no other equals or beats in every coordinate: the Pareto front.
pub fn undominated(points: &[Vec<f64>]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..points.len());
    let mut front = Vec::<usize>::new();
    // In this order, a point can be beaten only by one before it.
    order.order_by(|&a, &b| points[b].partial_cmp(&points[a]).unwrap_or(std::cmp::Ordering::Equal));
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
    use crate::Key;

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
}
