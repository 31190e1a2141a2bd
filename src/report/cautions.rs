//! Counting the cautions of many predictions, for one warning about them all.

use std::collections::BTreeMap;

use crate::data::Chunk;
use crate::model::{BatchShift, Caution, Model};

#[doc(hidden)]
#[derive(Default)]
pub struct CautionCounts {
    examples: usize,
    by_cause: BTreeMap<String, usize>,
    shift: BatchShift,
}

impl CautionCounts {
    pub fn add(&mut self, caution: Option<&Caution>) {
        self.examples += 1;
        caution.into_iter().for_each(|caution| *self.by_cause.entry(caution.cause().into()).or_default() += 1);
    }

    /// Watches for a batch that has moved as a whole. All chunks must be those of one `model`.
    pub fn watch(&mut self, model: &Model, chunk: &Chunk, cautions: &[Option<Caution>]) {
        let readable = Vec::from_iter((0..chunk.unreadable.len()).filter(|&i| !chunk.unreadable[i]));
        let count = readable.iter().filter(|&&i| cautions[i].is_some()).count();
        self.shift.add(model, &chunk.examples, &readable, count);
    }

    /// A warning, if the chunks that were watched have moved.
    pub fn batch_shift(&self, model: &Model) -> Option<String> {
        self.shift.warning(model)
    }

    /// How many examples have a caution, and the commonest cause; `None` if none has.
    pub fn summary(&self) -> Option<String> {
        let (cause, _) = self.by_cause.iter().max_by_key(|(_, count)| **count)?;
        let doubtful: usize = self.by_cause.values().sum();
        let because = if self.by_cause.len() > 1 { "most often because" } else { "because" };
        let verb = if doubtful == 1 { "is" } else { "are" };
        Some(format!("{doubtful} of {} predictions {verb} doubtful, {because} {cause}", self.examples))
    }
}
