//! Predicting with many trees.

use super::sweep::{GROUP, OfGroup, Sweep};
use super::tree::Tree;
use crate::gpu::Instructions;
use crate::kernels::simd::{Vector, vectorised};

/// Fewer examples than this are walked through the trees, as a sweep takes as long for one as for a whole group.
const FEWEST_SWEPT: usize = 32;

/// Trees whose predictions are averaged.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    pub(super) trees: Vec<Tree>,
    sweeps: Vec<Option<Sweep>>,
    pub outputs: usize,
}

/// The sums over the trees, for a group of examples.
struct Sums {
    of_outputs: Vec<OfGroup<f64>>,
    of_squares: OfGroup<f64>,
}

impl Sums {
    #[inline(always)]
    fn add_leaf(&mut self, example: usize, entries: &[(u32, f32)]) {
        for &(output, value) in entries {
            self.of_outputs[output as usize].0[example] += f64::from(value);
            self.of_squares.0[example] += f64::from(value) * f64::from(value);
        }
    }
}

impl Ensemble {
    pub(super) fn new(trees: Vec<Tree>, outputs: usize) -> Self {
        Self { sweeps: trees.iter().map(Sweep::of).collect(), trees, outputs }
    }

    /// The trees' mean outputs, `[examples, outputs]`, for examples of `width` features each; and for each example the
    /// variance among the trees, summed over the outputs.
    pub fn predict(&self, examples: &[f32], width: usize) -> [Vec<f64>; 2] {
        self.predict_with(Instructions::best(), examples, width)
    }

    /// All `instructions` give the same bits, and so do a sweep and a walk.
    pub(super) fn predict_with(&self, instructions: Instructions, examples: &[f32], width: usize) -> [Vec<f64>; 2] {
        let count = self.trees.len() as f64;
        let mut means = Vec::new();
        let mut variances = Vec::new();
        for group in examples.chunks(GROUP * width) {
            let Sums { of_outputs, of_squares } = vectorised!(instructions, add_up(self, group, width));
            for example in 0..group.len() / width {
                let own = of_outputs.iter().map(|sums| sums.0[example] / count);
                means.extend(own.clone());
                variances.push((of_squares.0[example] / count - own.map(|mean| mean * mean).sum::<f64>()).max(0.0));
            }
        }
        [means, variances]
    }
}

/// For at most a [`GROUP`] of examples.
#[inline(always)]
fn add_up<V: Vector>(ensemble: &Ensemble, examples: &[f32], width: usize) -> Sums {
    let count = examples.len() / width;
    let may_sweep = count >= FEWEST_SWEPT;
    let mut by_feature = vec![OfGroup::zeros(); if may_sweep { width } else { 0 }];
    for (example, features) in examples.chunks(width).enumerate() {
        by_feature.iter_mut().zip(features).for_each(|(cells, &value)| cells.0[example] = value);
    }
    let mut sums = Sums { of_outputs: vec![OfGroup::zeros(); ensemble.outputs], of_squares: OfGroup::zeros() };
    let mut stack = Vec::new();
    let mut values = OfGroup::zeros();
    for (tree, sweep) in ensemble.trees.iter().zip(&ensemble.sweeps) {
        let Some(sweep) = sweep.as_ref().filter(|sweep| may_sweep && sweep.pays_with::<V>()) else {
            examples.chunks(width).enumerate().for_each(|(example, own)| sums.add_leaf(example, tree.leaf_of(own)));
            continue;
        };
        sweep.run::<V>(&by_feature, &mut stack, &mut values);
        let Some(output) = sweep.output else {
            (0..count).for_each(|example| sums.add_leaf(example, tree.entries_of(values.0[example] as usize)));
            continue;
        };
        for ((sum, square), &value) in sums.of_outputs[output].0.iter_mut().zip(&mut sums.of_squares.0).zip(&values.0) {
            *sum += f64::from(value);
            *square += f64::from(value) * f64::from(value);
        }
    }
    sums
}
