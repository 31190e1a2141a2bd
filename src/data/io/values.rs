//! Columns of values that a program holds in memory, which a source can stand for in place of a file.

/// The cells of one column in memory, for [`Source::table`](crate::data::Source::table) and
/// [`Source::labels`](crate::data::Source::labels).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cells(pub(in crate::data) CellValues);

#[derive(Clone, Debug)]
pub enum CellValues {
    Numbers(Vec<f64>),
    Categories(Vec<String>),
    Text(Vec<String>),
}

impl Cells {
    /// Numbers, which are read exactly. `None` and NaN are missing, and so is infinity, with a warning.
    pub fn numbers(numbers: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Self {
        Self(CellValues::Numbers(numbers.into_iter().map(|number| number.into().unwrap_or(f64::NAN)).collect()))
    }

    /// The names of categories, or of classes if the column holds labels. Unlike [`Cells::text`], they stay
    /// categories even if they look like numbers, dates or booleans. An empty name is missing.
    pub fn categories(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(CellValues::Categories(names.into_iter().map(|name| name.as_ref().into()).collect()))
    }

    /// Cells spelled as they would be in a file, such as `2024-01-31`, `12 kg`, `yes` or a whole text. Their kind is
    /// inferred as it is for a file. An empty cell is missing.
    pub fn text(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(CellValues::Text(cells.into_iter().map(|cell| cell.as_ref().into()).collect()))
    }

    pub(in crate::data) fn len(&self) -> usize {
        match &self.0 {
            CellValues::Numbers(numbers) => numbers.len(),
            CellValues::Categories(cells) | CellValues::Text(cells) => cells.len(),
        }
    }

    pub(in crate::data) fn are_categories(&self) -> bool {
        matches!(self.0, CellValues::Categories(_))
    }
}
