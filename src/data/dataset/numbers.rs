//! Labels that are numbers.

use nalgebra::DMatrix;

use super::target::{LabelList, Labels, Numbers, Target};
use super::{Dataset, Examples, mean_and_std};
use crate::Result;

/// Sorted rows may start again a few times, as where each site's rows were sorted, or two sorted files were joined.
const MOST_STEPS_BACK: f64 = 0.15;

impl Target for Numbers {
    fn is_numeric(&self) -> bool {
        true
    }
}

impl Dataset {
    /// Examples with a number to predict; `None` is unlabeled. The examples are taken as they are. To have named
    /// columns, and the pruning and checks that files get, [`load`](crate::data::load()) a
    /// [`Source::table`](crate::data::Source::table) instead.
    pub fn regression(examples: Examples, values: impl IntoIterator<Item = Option<f64>>) -> Result<Self> {
        Self::new(examples, Labels::Values(values.into_iter().collect()), None)
    }
}

impl LabelList for Vec<Option<f64>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn bits(&self, i: usize) -> Option<u64> {
        // Adding 0.0 turns -0.0 into 0.0.
        Some((self[i]? + 0.0).to_bits())
    }

    fn text(&self, i: usize, _: &[String]) -> Option<String> {
        Some(self[i]?.to_string())
    }

    fn suit(&self, classes: &[String]) -> bool {
        classes.is_empty() && self.iter().flatten().all(|value| value.is_finite())
    }

    fn are_ordered(&self) -> bool {
        true
    }

    /// Long tails are compressed.
    fn regressands(&self, examples: &[usize]) -> DMatrix<f64> {
        let own = Vec::from_iter(examples.iter().map(|&i| self[i].unwrap_or_default()));
        let mut sorted = own.clone();
        sorted.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 5, 9].map(|tenths| sorted.get(sorted.len() * tenths / 10).map_or(0.0, |&it| it));
        let spread = if high > low { 2.0 * (high - low) } else { mean_and_std(&own).1 };
        DMatrix::from_iterator(own.len(), 1, own.iter().map(|value| ((value - median) / spread).asinh()))
    }

    /// Whether the numbers are nearly monotonic, with steps as uneven as the gaps in a sorted random sample. A steady
    /// response to a dose or to time is monotonic too, but its neighbouring steps are of similar size.
    fn are_sorted(&self, examples: &[usize]) -> bool {
        let values = Vec::from_iter(examples.iter().filter_map(|&i| self[i]));
        let steps = Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
        let [up, down] = [1.0, -1.0].map(|sign| steps.iter().filter(|&step| sign * step > 0.0).count());
        let is_even = |pair: &&[f64]| (0.5..=2.0).contains(&(pair[1] / pair[0]));
        // In a sorted random sample, two thirds of neighbouring gaps differ by more than a factor of two.
        let are_uneven = 5 * steps.windows(2).filter(is_even).count() < 3 * steps.len();
        up.min(down) as f64 <= MOST_STEPS_BACK * (up + down) as f64 && are_uneven
    }

    fn differences(&self, order: &[usize]) -> [f64; 2] {
        let values = Vec::from_iter(order.iter().filter_map(|&i| self[i]));
        let std = mean_and_std(&values).1;
        // Two independent values with a variance of 1 have a mean squared difference of 2.
        let gaps = values.windows(2).map(|pair| ((pair[0] - pair[1]) / std).powi(2)).sum::<f64>();
        [gaps / (order.len() - 1) as f64, if gaps > 0.0 { 2.0 } else { 0.0 }]
    }

    fn are_repeated_by(&self, examples: &[usize], value: &dyn Fn(usize) -> f64) -> bool {
        let pairs = Vec::from_iter(examples.iter().filter_map(|&i| Some((value(i), self[i]?))));
        let mean =
            |term: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / pairs.len() as f64;
        let mean_x = mean(&|x, _| x);
        let mean_y = mean(&|_, y| y);
        let spread = mean(&|x, _| (x - mean_x).powi(2)).sqrt() * mean(&|_, y| (y - mean_y).powi(2)).sqrt();
        spread > 0.0 && mean(&|x, y| (x - mean_x) * (y - mean_y)).abs() > 0.995 * spread
    }
}
