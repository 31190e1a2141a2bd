//! How unlike the training examples a new one must be to get a caution.

/// The score below which this `share` of new examples fall. The `scores` must be leave-one-out scores of training
/// examples.
pub fn lowest_usual(mut scores: Vec<f32>, share: f64) -> Option<f32> {
    scores.sort_by(f32::total_cmp);
    let lowest = *scores.first()?;
    let median = scores[scores.len() / 2];
    // A new score falls below the k-th of n old ones with probability k / (n + 1).
    match (share * (scores.len() + 1) as f64) as usize {
        // There are too few scores for that share, so put the threshold a margin below the lowest.
        0 => Some(lowest - (median - lowest) / 2.0),
        rank => Some(scores[rank - 1]),
    }
}
