//! The one test for structure: are residuals more alike between neighbours than chance allows?

use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::quick_model::centred;
use crate::Key;

/// Residuals are clipped at this many times their root mean square, so that a few outliers cannot decide.
const LARGEST_RESIDUAL: f64 = 2.0;
const FEWEST_PAIRS: usize = 6;
/// Limits the number of values that all shuffles together add up. With enough labels to reach this limit,
/// `least_correlation` never arises by chance.
const MOST_WORK: usize = 20_000_000;

/// The thresholds that a candidate must pass.
#[derive(Clone, Copy, PartialEq)]
pub struct Evidence {
    /// A weaker correlation between neighbours hardly inflates a score.
    pub least_correlation: f64,
    /// None of this many shuffles of the residuals may do as well.
    pub shuffles: usize,
}

impl Evidence {
    /// For a candidate that is likely beforehand, such as a date or a column called `patient`.
    pub const MODEST: Self = Self { least_correlation: 0.08, shuffles: 100 };
    /// For a candidate that nearly every data set offers, such as the order of its file.
    pub const STRONG: Self = Self { least_correlation: 0.15, shuffles: 5000 };
}

/// Residuals, and the sets of them that are neighbours. A set names rows of the residuals, and sets may overlap.
pub struct Neighbours<'a> {
    /// A column for each label, with a mean squared length of 1.
    residuals: DMatrix<f64>,
    sets: &'a [Vec<usize>],
}

impl<'a> Neighbours<'a> {
    pub fn new(residuals: &DMatrix<f64>, sets: &'a [Vec<usize>]) -> Self {
        let of_unit_size = |values: DMatrix<f64>| {
            let size = values.norm() / (values.nrows() as f64).sqrt();
            centred(&values) / size.max(1e-12)
        };
        let cut = of_unit_size(residuals.clone()).map(|value| value.clamp(-LARGEST_RESIDUAL, LARGEST_RESIDUAL));
        Self { residuals: of_unit_size(cut).transpose(), sets }
    }

    /// The correlation between neighbours, if it passes the permutation test with the thresholds of `evidence`.
    pub fn alike(&self, evidence: Evidence) -> Option<f64> {
        let mut order = Vec::from_iter(0..self.residuals.ncols());
        let observed = self.correlation(self.sets, &order);
        if pairs(self.sets) < FEWEST_PAIRS || observed < evidence.least_correlation {
            return None;
        }
        let work = self.residuals.nrows() * self.sets.iter().map(Vec::len).sum::<usize>();
        let mut rng = Key(0).named("neighbours").rng();
        let beats_a_shuffle = |_| {
            order.shuffle(&mut rng);
            observed > self.correlation(self.sets, &order)
        };
        (0..evidence.shuffles.min((MOST_WORK / work).max(50))).all(beats_a_shuffle).then_some(observed)
    }

    /// The lesser of the correlations in the first and in the second half of the sets.
    pub fn weaker_half(&self) -> f64 {
        let order = Vec::from_iter(0..self.residuals.ncols());
        let (first, second) = self.sets.split_at(self.sets.len() / 2);
        self.correlation(first, &order).min(self.correlation(second, &order))
    }

    /// The mean product of two neighbours' residuals, where label `i` has the residual `order[i]`.
    fn correlation(&self, sets: &[Vec<usize>], order: &[usize]) -> f64 {
        let mut products = 0.0;
        for output in self.residuals.row_iter() {
            for set in sets {
                let own = set.iter().map(|&label| output[order[label]]);
                products += (own.clone().sum::<f64>().powi(2) - own.map(|value| value * value).sum::<f64>()) / 2.0;
            }
        }
        products / pairs(sets).max(1) as f64
    }
}

fn pairs(sets: &[Vec<usize>]) -> usize {
    sets.iter().map(|set| set.len() * set.len().saturating_sub(1) / 2).sum()
}
