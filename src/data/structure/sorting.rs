//! The order in which a column puts the rows.

/// Whether the values that are not missing never fall, or never rise.
pub fn is_monotonic(values: &[f64]) -> bool {
    let known = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    [1.0, -1.0].into_iter().any(|sign| known.windows(2).all(|pair| sign * (pair[1] - pair[0]) >= 0.0))
}

/// The positions of the values that are not missing, by rising value. Equal values come in a random order, as the
/// file's own may follow the target.
pub fn by_value(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..values.len()).filter(|&i| !values[i].is_nan()));
    let lot = |position: usize| crate::Key(0).at(position).0;
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]).then(lot(a).cmp(&lot(b))));
    order
}
