//! Trying thresholds of all features at once, with a feature in each lane of a vector.
//!
//! Every operation works lane by lane and is rounded on its own, so all instruction sets grow the same trees.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Targets;
use super::split::{Sample, Thresholds};
use crate::algorithms::matrix::Matrix;
use crate::gpu::Instructions;
use crate::kernels::simd::{MAX_LANES, Vector, vectorised};

/// How many thresholds of a feature are tried in one pass over the examples, to hide the delay of each addition.
const ABREAST: usize = 4;
/// The gain of a threshold that leaves too few examples on a side.
const NOT_ALLOWED: f32 = -1.0;

/// The search's result for each feature, and its working memory.
#[derive(Default)]
pub(super) struct AllFeatures {
    gains: Vec<f32>,
    thresholds: Vec<f32>,
    /// One vector of features for each example.
    cells: Vec<[f32; MAX_LANES]>,
    /// For numbers, each example's target less their mean.
    deviations: Vec<f32>,
    /// For classes and tags, how many examples right of the threshold have each.
    counts: Vec<[f32; MAX_LANES]>,
}

impl AllFeatures {
    /// `by_example` has a column of features for each example. Trying all thresholds takes time quadratic in the
    /// examples, and is only for numbers.
    pub fn search(&mut self, by_example: &Matrix, sample: Sample, thresholds: Thresholds, rng: &mut ChaCha8Rng) {
        let width = by_example.nrows();
        self.gains.resize(width, 0.0);
        self.thresholds.resize(width, 0.0);
        self.cells.resize(sample.examples.len().max(self.cells.len()), [0.0; MAX_LANES]);
        self.deviations.clear();
        if let Targets::Numbers(values) = sample.targets {
            let mean = (sample.totals[0] / sample.examples.len() as f64) as f32;
            self.deviations.extend(sample.examples.iter().map(|&example| values[example as usize] - mean));
        }
        if thresholds == Thresholds::Random {
            self.thresholds.fill_with(|| rng.random());
        }
        vectorised!(Instructions::best(), search(self, by_example.as_slice(), sample, thresholds));
    }

    /// A feature's gain, which is in proportion to the fall of the squared error, and its threshold. `None` if it
    /// cannot split the examples.
    pub fn found(&self, feature: usize) -> Option<(f64, f32)> {
        (self.gains[feature] >= 0.0).then(|| (self.gains[feature].into(), self.thresholds[feature]))
    }
}

/// For random thresholds, `all.thresholds` starts as each one's place between its feature's least and greatest value.
#[inline(always)]
fn search<V: Vector>(all: &mut AllFeatures, by_example: &[f32], sample: Sample, thresholds: Thresholds) {
    let width = all.gains.len();
    let cells = &mut all.cells[..sample.examples.len()];
    for first in V::starts(width) {
        let mut least = V::splat(f32::MAX);
        let mut greatest = V::splat(f32::MIN);
        for (cells, &example) in cells.iter_mut().zip(sample.examples) {
            // Lanes past the last feature get the next example's features, and their results are dropped.
            let own = V::load(&by_example[example as usize * width + first..]);
            least = least.min(own);
            greatest = greatest.max(own);
            own.store(cells);
        }
        let mut threshold = least + V::load(&all.thresholds[first..]) * (greatest - least);
        let mut gain = V::splat(NOT_ALLOWED);
        match (thresholds, sample.targets) {
            (Thresholds::Random, Targets::Numbers(_)) => [gain] = gains(cells, &all.deviations, [threshold], sample),
            (Thresholds::Random, _) => gain = gain_of_classes(cells, &mut all.counts, threshold, sample),
            (Thresholds::All, _) => {
                for candidates in cells.chunks(ABREAST) {
                    let mut tried = [V::zero(); ABREAST];
                    for (index, tried) in tried.iter_mut().enumerate() {
                        *tried = V::load(&candidates[index.min(candidates.len() - 1)]);
                    }
                    let gains = gains(cells, &all.deviations, tried, sample);
                    for index in 0..ABREAST {
                        threshold = gain.if_below(gains[index], tried[index], threshold);
                        gain = gain.max(gains[index]);
                    }
                }
            }
        }
        gain.store(&mut all.gains[first..]);
        threshold.store(&mut all.thresholds[first..]);
    }
}

#[inline(always)]
fn gains<V: Vector, const N: usize>(
    cells: &[[f32; MAX_LANES]],
    deviations: &[f32],
    thresholds: [V; N],
    sample: Sample,
) -> [V; N] {
    let mut sums = [V::zero(); N];
    let mut tallies = [V::zero(); N];
    for (cells, &deviation) in cells.iter().zip(deviations) {
        let cells = V::load(cells);
        for index in 0..N {
            sums[index] = thresholds[index].if_below(cells, sums[index] + deviation, sums[index]);
            tallies[index] = thresholds[index].tally_below(cells, tallies[index]);
        }
    }
    for index in 0..N {
        sums[index] = gain(sums[index] * sums[index], tallies[index].tally_as_number(), sample);
    }
    sums
}

#[inline(always)]
fn gain_of_classes<V: Vector>(
    cells: &[[f32; MAX_LANES]],
    counts: &mut Vec<[f32; MAX_LANES]>,
    threshold: V,
    sample: Sample,
) -> V {
    counts.clear();
    counts.resize(sample.totals.len(), [0.0; MAX_LANES]);
    let mut right_count = V::zero();
    for (cells, &example) in cells.iter().zip(sample.examples) {
        let is_right = threshold.if_below(V::load(cells), V::splat(1.0), V::zero());
        right_count = right_count + is_right;
        for &class in sample.targets.of(example).0 {
            is_right.add_to(&mut counts[class as usize]);
        }
    }
    let mut squares = V::zero();
    for (counts, total) in counts.iter().zip(sample.totals) {
        let deviation = V::load(counts) - right_count * (*total as f32 / cells.len() as f32);
        squares = squares + deviation * deviation;
    }
    gain(squares, right_count, sample)
}

/// `squares` sums, over the outputs, the square of the total deviation from the mean on the right side.
#[inline(always)]
fn gain<V: Vector>(squares: V, right_count: V, sample: Sample) -> V {
    let left_count = V::splat(sample.examples.len() as f32) - right_count;
    let fewer = left_count.min(right_count);
    fewer.if_below(V::splat(sample.fewest_in_leaf as f32), V::splat(NOT_ALLOWED), squares / (left_count * right_count))
}
