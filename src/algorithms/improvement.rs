//! By how much a measurement is expected to beat the best so far. It is computed as a logarithm, which still ranks the
//! places where the improvement itself would round to zero (Ament and others, 2023).

use std::f64::consts::{SQRT_2, TAU};

use super::slips::Normal;

/// Below this many standard deviations, the normal tail is taken from its series.
const FAR_TAIL: f64 = -20.0;

pub fn log_density(z: f64) -> f64 {
    -(z * z + TAU.ln()) / 2.0
}

fn share_below(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

pub fn log_share_below(z: f64) -> f64 {
    if z > FAR_TAIL { share_below(z).ln() } else { log_density(z) - (-z).ln() - 1.0 / (z * z) }
}

/// The logarithm of the chance that a `value` lies between two `ends`, either of which may be infinite.
pub fn log_chance_between(Normal { mean, std }: Normal, ends: [f64; 2]) -> f64 {
    let [low, high] = ends.map(|end| (end - mean) / std);
    // The lower tail keeps its digits where the upper tail would round to 1.
    let [low, high] = if low > 0.0 { [-high, -low] } else { [low, high] }.map(log_share_below);
    high + (-(low - high).exp_m1()).max(f64::MIN_POSITIVE).ln()
}

/// The logarithm of the expected amount by which the least of some independent `values` exceeds `best`.
pub fn log_improvement(values: &[Normal], best: f64) -> f64 {
    if let [Normal { mean, std }] = values {
        let z = (mean - best) / std;
        let tail = || log_density(z) - 2.0 * (-z).ln() - 3.0 / (z * z);
        return std.ln() + if z > FAR_TAIL { (log_density(z).exp() + z * share_below(z)).ln() } else { tail() };
    }
    // The expected improvement is the integral, over margins, of the chance that all values exceed `best` by that
    // margin. The margins grow in a geometric series, down from a margin that the least value hardly ever reaches.
    const MARGINS: i32 = 24;
    const RATIO: f64 = 0.75;
    let reach = |it: &Normal| (it.mean - best).max(0.0) + 4.0 * it.std;
    let widest = values.iter().map(reach).fold(f64::MAX, f64::min);
    let log_part = |step: i32| {
        let [low, high] =
            [if step + 1 < MARGINS { RATIO.powi(step + 1) } else { 0.0 }, RATIO.powi(step)].map(|it| it * widest);
        let log_chance = |it: &Normal| log_share_below((it.mean - best - (low + high) / 2.0) / it.std);
        (f64::from(MARGINS) * (high - low)).ln() + values.iter().map(log_chance).sum::<f64>()
    };
    let parts: [f64; MARGINS as usize] = std::array::from_fn(|step| log_part(step as i32));
    // The logarithm of the parts' mean. Subtracting the largest first keeps them from underflowing.
    let most = parts.into_iter().fold(f64::MIN, f64::max);
    most + (parts.iter().map(|log| (log - most).exp()).sum::<f64>() / f64::from(MARGINS)).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(mean: f64, std: f64) -> Normal {
        Normal { mean, std }
    }

    #[test]
    fn it_has_the_known_values_and_keeps_falling_far_from_the_best() {
        // At the best, it is the standard deviation over the root of 2 pi. Far above it, it is the lead.
        assert!((log_improvement(&[normal(1.0, 2.0)], 1.0).exp() - 0.797_884_56).abs() < 1e-8);
        assert!((log_improvement(&[normal(31.0, 2.0)], 1.0).exp() - 30.0).abs() < 1e-8);
        let logs = [-5.0, -19.999, -20.001, -100.0, -1e6].map(|mean| log_improvement(&[normal(mean, 1.0)], 0.0));
        assert!(logs.is_sorted_by(|a, b| a > b) && logs[4].is_finite() && logs[1] - logs[2] < 0.05, "{logs:?}");
    }

    #[test]
    fn the_chance_of_a_range_is_right_in_the_middle_and_in_both_tails() {
        let log_chance = |low, high| log_chance_between(normal(1.0, 2.0), [low, high]);
        assert!((log_chance(-1.0, 3.0).exp() - 0.682_689_49).abs() < 1e-8);
        assert!((log_chance(1.0, f64::INFINITY).exp() - 0.5).abs() < 1e-12);
        // Ten standard deviations out, the tail holds 7.62e-24.
        for log in [log_chance(21.0, 99.0), log_chance(f64::NEG_INFINITY, -19.0)] {
            assert!((log - 7.619_853e-24_f64.ln()).abs() < 1e-6, "{log}");
        }
    }

    #[test]
    fn of_several_values_the_least_counts() {
        for mean in [-3.0, 0.0, 2.0] {
            let [alone, beside] = [&[normal(mean, 0.5)][..], &[normal(mean, 0.5), normal(50.0, 1.0)]];
            assert!((log_improvement(alone, 0.0) - log_improvement(beside, 0.0)).abs() < 0.03, "{mean}");
        }
        // The integral of the squared normal tail.
        let of_two = (SQRT_2 - 1.0) / (2.0 * std::f64::consts::PI.sqrt());
        assert!((log_improvement(&[normal(0.0, 1.0); 2], 0.0).exp() / of_two - 1.0).abs() < 0.02);
    }
}
