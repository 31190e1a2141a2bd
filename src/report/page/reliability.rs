//! The curve of a calibration plot.

use crate::ordering::OrderBy;
use crate::report::plot::Curve;

/// The share of hits against a value, such as the confidence, in bins of equal counts, each with its standard error.
/// Each pair is that value, and 1 for a hit or 0 for a miss.
pub(super) fn binned_rates(mut hits: Vec<[f64; 2]>, fewest_bins: usize) -> Curve {
    hits.order_by(|a, b| a[0].total_cmp(&b[0]));
    let point = |bin: &[[f64; 2]]| {
        let n = bin.len() as f64;
        let [value, rate] = [0, 1].map(|part| bin.iter().map(|hit| hit[part]).sum::<f64>() / n);
        // Laplace smoothing (one more hit and one more miss) keeps the error above zero in a bin of only hits.
        let smoothed = (rate * n + 1.0) / (n + 2.0);
        let error = (smoothed * (1.0 - smoothed) / n).sqrt();
        ([value, rate], Some([(rate - error).max(0.0), (rate + error).min(1.0)]))
    };
    hits.chunks(hits.len().div_ceil((hits.len() / 20).clamp(fewest_bins, 10)).max(1)).map(point).collect()
}
