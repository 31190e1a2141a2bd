//! Detects when the examples being predicted differ, as a whole, from the training data.

use super::Model;
use super::familiar::BatchSums;
use crate::data::Examples;

/// Ordinary data gets a caution for a few examples in a hundred. This share, among at least `FEWEST_EXAMPLES`, is too
/// high to be chance.
const UNUSUAL_SHARE: f64 = 0.3;
const FEWEST_EXAMPLES: usize = 20;

/// Watches one model's examples, a chunk at a time.
#[derive(Default)]
pub(crate) struct BatchShift {
    sums: BatchSums,
    examples: usize,
    cautions: usize,
}

impl BatchShift {
    /// Adds the `chosen` examples. `cautions` counts those that have a caution.
    pub fn add(&mut self, model: &Model, examples: &Examples, chosen: &[usize], cautions: usize) {
        self.examples += chosen.len();
        self.cautions += cautions;
        let rows = examples.cells();
        if let Some(spread) = model.spread.as_ref().filter(|spread| spread.suits(rows.columns)) {
            chosen.iter().for_each(|&row| spread.add(&mut self.sums, rows.row(row)));
        }
    }

    /// A warning, if the examples so far have shifted from the training data.
    pub fn warning(&self, model: &Model) -> Option<String> {
        let moved = model.spread.as_ref().and_then(|spread| spread.shift(model.schema.input.columns(), &self.sums));
        let share = self.cautions as f64 / self.examples as f64;
        let are_many = self.examples >= FEWEST_EXAMPLES && share > UNUSUAL_SHARE;
        let how = moved.or_else(|| are_many.then(|| format!("{:.0}% of them are unfamiliar", 100.0 * share)))?;
        let effect = "so their predictions may all be off in one way; label a few of them, and check";
        Some(format!("these {} examples differ from those of training as a whole ({how}), {effect}", self.examples))
    }
}
