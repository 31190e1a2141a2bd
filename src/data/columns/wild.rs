//! Outliers, or "wild" values, that lie far from all others in their column: codes for a missing value, and typos.

/// With fewer other values, anything may look far from them.
const FEWEST_VALUES: usize = 8;
/// A wild value is this many times as far from the median as the last decile is. For normal values that is 4.5 standard
/// deviations.
const DECILES_AWAY: f64 = 3.5;

/// Values that stand apart, and the range of the others.
pub struct Wild {
    pub values: Vec<f64>,
    pub others: [f64; 2],
}

/// Whether a number is one that programs write for a missing value, such as -99, 9999 or -999.9.
pub fn is_code(value: f64) -> bool {
    const NINES: [f64; 12] =
        [99.0, 99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0, 9999999.0];
    const OTHERS: [f64; 6] = [-9.0, -888.0, -999.25, -7777.0, -8888.0, -32768.0];
    !(-8.0..=98.0).contains(&value) && (NINES.contains(&value.abs()) || OTHERS.contains(&value) || value.abs() >= 1e30)
}

/// A code at either end of a column, if it is far from the other values or the only negative one.
pub fn missing_code(values: impl Iterator<Item = f64> + Clone) -> Option<Wild> {
    let range = |skipped: &[f64]| {
        let others = values.clone().filter(|value| !value.is_nan() && !skipped.contains(value));
        others.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    };
    let ends = range(&[])?;
    let codes = Vec::from_iter(ends.into_iter().filter(|&end| is_code(end)));
    let [least, most] = (!codes.is_empty()).then(|| range(&codes))??;
    let is_far = |&code: &f64| (code < 0.0 && least >= 0.0) || (least - code).max(code - most) > 3.0 * (most - least);
    let others = values.filter(|value| (least..=most).contains(value)).count();
    let values = Vec::from_iter(codes.into_iter().filter(is_far));
    (!values.is_empty() && least < most && others >= FEWEST_VALUES).then_some(Wild { values, others: [least, most] })
}

/// The few values beyond a wide gap at either end. Many quantities have a long tail, so positive values must be far out
/// on a logarithmic scale too.
pub fn wild_values(values: impl Iterator<Item = f64>) -> Option<Wild> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    let is_logarithmic = *sorted.first()? >= 0.0;
    // Zeros, such as days without rain, are set aside: they have no logarithm and are not outliers.
    let counted = &sorted[if is_logarithmic { sorted.partition_point(|&value| value == 0.0) } else { 0 }..];
    if counted.len() <= FEWEST_VALUES {
        return None;
    }
    let scaled = |value: f64| if is_logarithmic { value.ln() } else { value };
    let last = counted.len() - 1;
    let tail = (counted.len() / 10).max(1);
    let [low, median, high] = [tail, last / 2, last - tail].map(|index| scaled(counted[index]));
    let is_far = |value: f64, decile: f64| {
        let spread = (decile - median).abs().max((high - low) / 4.0);
        spread > 0.0 && (scaled(value) - median).abs() > DECILES_AWAY * spread
    };
    let is_top_gap = |&i: &usize| counted[i + 1] - counted[i] > 0.7 * (counted[i] - counted[tail]);
    let top = (last - tail..last).filter(is_top_gap).find(|&i| is_far(counted[i + 1], high)).unwrap_or(last);
    let is_bottom_gap = |&i: &usize| counted[i] - counted[i - 1] > 0.5 * (counted[last - tail] - counted[i]);
    let bottom = (1..=tail).rev().filter(is_bottom_gap).find(|&i| is_far(counted[i - 1], low)).unwrap_or(0);
    // Where there are zeros, small values are no surprise.
    let bottom = if counted.len() < sorted.len() { 0 } else { bottom };
    let values = [&counted[..bottom], &counted[top + 1..]].concat();
    (!values.is_empty()).then(|| Wild { values, others: [sorted[bottom], counted[top]] })
}

/// For each label, whether it is a code for a missing value or lies beyond a wide gap.
pub fn wild_labels(labels: &[f64]) -> Vec<bool> {
    let mut wild = missing_code(labels.iter().copied()).map_or(Vec::new(), |codes| codes.values);
    let others = wild_values(labels.iter().copied().filter(|label| !wild.contains(label)));
    wild.extend(others.into_iter().flat_map(|it| it.values));
    wild.sort_by(f64::total_cmp);
    labels.iter().map(|label| wild.binary_search_by(|it| it.total_cmp(label)).is_ok()).collect()
}
