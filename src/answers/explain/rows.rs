//! The parts of a row are its cells, and the backgrounds are the model's typical rows.

use super::divisible::{Divided, Divisible};
use super::explainer::Explainer;
use crate::Result;
use crate::algorithms::shapley::{Mix, Walks};
use crate::data::{Examples, Rows};
use crate::model::Model;

/// The time grows with the square of the columns, so a wider table gets one walk from each background, not two.
const MOST_FOR_TWO_WALKS: usize = 100;

impl Divisible for Rows {
    fn divide<'a>(&'a self, model: &Model, example: usize) -> Option<Divided<'a>> {
        let typical = model.typical_rows().filter(|typical| typical.columns == self.columns)?;
        let walks = Walks::new(self.columns, typical.len(), if self.columns <= MOST_FOR_TWO_WALKS { 2 } else { 1 });
        let mixed = move |mix: &Mix| {
            let rows = [typical.row(mix.background), self.row(example)];
            let values = (0..self.columns).map(|column| rows[usize::from(mix.is_real[column])][column]).collect();
            Examples::Rows(Rows { columns: self.columns, values })
        };
        let names = model.schema().input.columns().iter().map(|column| column.name.clone()).collect();
        Some(Divided { names, walks, mixed: Box::new(mixed) })
    }
}

impl Explainer<'_> {
    /// Each column's mean absolute effect on the model's typical rows, as a share of that of all columns. It is empty
    /// unless the model reads a table without texts.
    pub fn importances(&self) -> Result<Vec<(String, f64)>> {
        let is_plain = self.model.schema().input.text_columns().is_empty();
        let Some(typical) = self.model.typical_rows().filter(|_| is_plain) else { return Ok(Vec::new()) };
        let reasons = Vec::from_iter(self.explain(&Examples::Rows(typical))?.into_iter().flat_map(|it| it.reasons));
        let total = reasons.iter().map(|reason| reason.effect.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
        let share =
            |name: &String| reasons.iter().filter(|it| it.reason == *name).map(|it| it.effect.abs() / total).sum();
        Ok(self
            .model
            .schema()
            .input
            .columns()
            .iter()
            .map(|column| (column.name.clone(), share(&column.name)))
            .collect())
    }
}
