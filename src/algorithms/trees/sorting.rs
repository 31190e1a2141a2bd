//! Finding the best threshold of one feature, by going through its values in order.

use super::split::Sample;

/// The working memory of the search.
#[derive(Default)]
pub(super) struct Sorting {
    /// Each has a value's rank among all floats in its upper half, and the example in its lower half.
    keys: Vec<u64>,
    /// Each output's sum over the examples left of a threshold.
    left: Vec<f64>,
}

impl Sorting {
    /// The sum of squares that the means of the two sides explain, and the greatest value on the left. `values` has the
    /// feature's value in every example.
    pub fn best_threshold(&mut self, values: &[f32], sample: Sample) -> Option<(f64, f32)> {
        let Sample { examples, targets, totals, fewest_in_leaf } = sample;
        self.keys.clear();
        self.keys.extend(examples.iter().map(|&it| u64::from(rank(values[it as usize])) << 32 | u64::from(it)));
        self.keys.sort_unstable();
        self.left.clear();
        self.left.resize(totals.len(), 0.0);

        // The sums of the squared totals of each side.
        let mut squares = [0.0, totals.iter().map(|total| total * total).sum()];
        let mut best = (f64::MIN, None);
        for left_count in 1..=examples.len().saturating_sub(fewest_in_leaf) {
            let [below, above] = [self.keys[left_count - 1], self.keys[left_count]];
            targets.each_of(below as u32, |output, value| {
                squares[0] += value * (2.0 * self.left[output] + value);
                squares[1] -= value * (2.0 * (totals[output] - self.left[output]) - value);
                self.left[output] += value;
            });
            let [left, right] = [left_count as f64, (examples.len() - left_count) as f64];
            let explained = (squares[0] * right + squares[1] * left) / (left * right);
            if (explained > best.0) & (below >> 32 < above >> 32) & (left_count >= fewest_in_leaf) {
                best = (explained, Some(below as u32));
            }
        }
        Some((best.0, values[best.1? as usize]))
    }
}

/// A whole number that sorts as the float does. Whole numbers are sorted about twice as fast.
fn rank(value: f32) -> u32 {
    // Adding 0 turns -0 into 0.
    let bits = (value + 0.0).to_bits();
    if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }
}
