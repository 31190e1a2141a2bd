//! The cells of a table, in memory.

/// A table, one number per cell; [`ColumnKind`](crate::data::ColumnKind) says what each means.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Values per row.
    pub columns: usize,
    /// The rows, one after another. NaN is a missing cell or an unseen category; no value is infinite.
    pub values: Vec<f64>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Row `i`.
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.columns..][..self.columns]
    }
}
