//! Student's t distribution.

use std::f64::consts::FRAC_PI_2;

/// With more degrees of freedom than this, the distribution hardly changes.
const MOST_FREEDOM: usize = 2000;

/// The half-width of the central interval that holds a share `level` of the distribution.
pub fn reach(level: f64, freedom: usize) -> f64 {
    let freedom = freedom.clamp(1, MOST_FREEDOM);
    let mut bounds = [0.0, FRAC_PI_2];
    for _ in 0..50 {
        let middle = f64::midpoint(bounds[0], bounds[1]);
        bounds[usize::from(share_within(middle, freedom) >= level)] = middle;
    }
    (freedom as f64).sqrt() * bounds[0].tan()
}

/// The share within `sqrt(freedom) * tan(angle)` of 0 (Abramowitz and Stegun, 26.7.3 and 26.7.4).
fn share_within(angle: f64, freedom: usize) -> f64 {
    let (sine, cosine) = angle.sin_cos();
    let is_odd = freedom % 2 == 1;
    let mut term = if is_odd { cosine } else { 1.0 };
    let mut sum = 0.0;
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { (angle + sine * sum) / FRAC_PI_2 } else { sine * sum }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_are_those_of_the_printed_tables() {
        for (level, freedom, printed) in [
            (0.9, 1, 6.314),
            (0.9, 2, 2.920),
            (0.95, 5, 2.571),
            (0.99, 10, 3.169),
            (0.999, 30, 3.646),
            (0.9, 9999, 1.645),
        ] {
            assert!((reach(level, freedom) - printed).abs() < 1e-3, "{level}, {freedom}");
        }
    }
}
