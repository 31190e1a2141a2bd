//! Frozen matrices in 8 bits. A matrix is then two arrays: whole numbers, its *levels*, and a step for each row.

use super::{Array, Arrays};
use crate::kernels::dense::LARGEST_LEVEL;

/// What the names of the two arrays add to the name of the matrix.
pub(crate) const LEVELS: &str = ".int8";
pub(super) const STEPS: &str = ".steps";

/// Replaces the matrix of this name, `[1, rows, columns]`, by its levels and its steps, `[1, rows, 1]`.
pub(super) fn quantise(arrays: &mut Arrays, name: &str) {
    let Some(mut levels) = arrays.remove(name) else { return };
    let columns = levels.shape.last().map_or(1, |&columns| columns.max(1));
    let steps = Vec::from_iter(levels.values.chunks_mut(columns).map(round_to_levels));
    arrays.insert(format!("{name}{STEPS}"), Array { shape: vec![1, steps.len(), 1], values: steps });
    arrays.insert(format!("{name}{LEVELS}"), levels);
}

/// Returns the step.
fn round_to_levels(row: &mut [f32]) -> f32 {
    // Adding this leaves no bits for a fraction. Unlike `round`, it is no library call on any processor.
    const SHIFT: f32 = (3 << 22) as f32;
    // The bits of positive floats are in the order of their values, and the compiler vectorises a maximum of integers.
    let largest = f32::from_bits(row.iter().map(|value| value.abs().to_bits()).fold(0, u32::max));
    let step = (largest / LARGEST_LEVEL).max(f32::MIN_POSITIVE);
    row.iter_mut().for_each(|value| *value = *value / step + SHIFT - SHIFT);
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_rounded_to_whole_steps_of_its_own() {
        let values = vec![254.0, -3.2, 0.0, 0.0, 0.06, -127.0 / 64.0];
        let mut arrays = Arrays::from([("w".into(), Array { shape: vec![1, 3, 2], values })]);
        quantise(&mut arrays, "w");
        assert_eq!(Vec::from_iter(arrays.keys()), ["w.int8", "w.steps"]);
        assert_eq!(arrays["w.int8"].values, [127.0, -2.0, 0.0, 0.0, 4.0, -127.0]);
        assert_eq!(arrays["w.steps"].values, [2.0, f32::MIN_POSITIVE, 1.0 / 64.0]);
    }
}
