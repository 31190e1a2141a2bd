//! Summary statistics of a column of numbers.

/// The mean and the population standard deviation, which is exactly 0 for constant values.
pub fn mean_and_spread(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().map(|value| value / count).sum::<f64>();
    // `hypot` neither overflows nor underflows, whatever the values' unit.
    let std = values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - mean)) / count.sqrt();
    (mean, if values.iter().any(|&value| value != values[0]) { std } else { 0.0 })
}

/// The mean and the scale to standardise by. The scale is the standard deviation, or 1 for constant values.
pub fn mean_and_std(values: &[f64]) -> (f64, f64) {
    let (mean, std) = mean_and_spread(values);
    (mean, if std > 0.0 { std } else { 1.0 })
}
