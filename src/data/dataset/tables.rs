//! A table's rows as a kind of field.

use super::field::{Content, Field, gather, hash};
use super::{Column, Dataset, Examples, Input, Rows, numbered_columns};
use crate::{Error, Result};

impl Field for Rows {
    fn kind(&self) -> &'static str {
        "table"
    }

    fn kind_in_words(&self) -> &'static str {
        "a table"
    }

    fn describe(&self) -> String {
        format!("rows of {} columns", self.columns)
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn input(&self) -> Input {
        Input::Table(numbered_columns(self.columns))
    }

    fn blanks(&self, input: &Input, count: usize) -> Option<Self> {
        let Input::Table(columns) = input else { return None };
        Some(Self { columns: columns.len(), values: vec![f64::NAN; count * columns.len()] })
    }

    fn select(&self, examples: &[usize]) -> Self {
        Self { columns: self.columns, values: gather(&self.values, self.columns, examples) }
    }

    fn joined(&self, parts: &[&Self]) -> Option<Self> {
        let values = parts.iter().flat_map(|part| &part.values).copied().collect();
        parts.iter().all(|part| part.columns == self.columns).then_some(Self { columns: self.columns, values })
    }

    fn fingerprint(&self, i: usize) -> u64 {
        // Equal values must hash alike, but NaN has many bit patterns and zero has two. Adding 0.0 turns -0.0 into 0.0.
        let bits = |&value: &f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        hash(self.row(i).iter().map(bits).flat_map(u64::to_le_bytes))
    }

    fn content<'a>(&'a self, input: &'a Input, i: usize) -> Content<'a> {
        Content::Cells(input.columns(), self.row(i))
    }

    fn cells(&self) -> &Rows {
        self
    }

    fn repeats_by_chance(&self) -> bool {
        true
    }
}

impl Input {
    /// The columns of a table, or of another field that has cells. Images and texts have none.
    pub(crate) fn columns(&self) -> &[Column] {
        if let Self::Table(columns) = self { columns } else { self.blanks(0).field().columns(self) }
    }
}

impl Dataset {
    /// The columns that a model can read without an encoder, and their cells. Images and texts have no columns.
    pub(crate) fn cells(&self) -> (&[Column], &Rows) {
        let rows = self.examples.cells();
        (self.schema.input.columns().get(..rows.columns).unwrap_or_default(), rows)
    }

    /// The columns and the rows, if the data is a table or another field with cells, and the two fit together.
    pub(crate) fn table(&self) -> Option<(&[Column], &Rows)> {
        let columns = self.schema.input.columns();
        let rows = self.examples.get::<Rows>().or(Some(self.examples.cells()).filter(|rows| rows.columns > 0))?;
        (rows.columns == columns.len()).then_some((columns, rows))
    }
}

impl Examples {
    /// Rows of numbers, all of one length. NaN is a missing value.
    pub fn rows(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let mut columns = None;
        let mut values = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            let row = row.as_ref();
            let width = *columns.get_or_insert(row.len().max(1));
            if row.len() != width || row.iter().any(|value| value.is_infinite()) {
                return Err(Error::input(format!("row {index} must hold {width} values, none of them infinite")));
            }
            values.extend_from_slice(row);
        }
        Ok(Self::Rows(Rows { columns: columns.unwrap_or(0), values }))
    }

    /// An encoder's features as rows of this `width`.
    pub(crate) fn of_features(values: &[f32], width: usize) -> Self {
        Self::Rows(Rows { columns: width, values: values.iter().copied().map(f64::from).collect() })
    }
}
