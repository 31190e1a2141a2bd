//! What reading knows about groups and time order, beyond the examples themselves.

use std::sync::Arc;

use super::Column;

#[derive(Clone, Debug, Default)]
pub(crate) struct Clues {
    /// The user has said that there are no groups.
    pub has_no_groups: bool,
    pub order: OrderChoice,
    /// Columns that are not inputs, such as counters, repeated identifiers, and the other columns of a table of texts.
    pub columns: Vec<Clue>,
}

/// What the user has said about time order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum OrderChoice {
    /// The user has said nothing, so time order is looked for.
    #[default]
    Unsaid,
    /// There is no time order.
    None,
    /// This column gives the time order.
    Column(String),
}

/// A column and its value in each example. Its categories have no names, and are numbered in no particular order.
#[derive(Clone, Debug)]
pub(crate) struct Clue {
    pub column: Column,
    pub values: Arc<[f64]>,
}

impl Clues {
    /// The clues for the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Self {
        let select = |Clue { column, values }: &Clue| Clue {
            column: column.clone(),
            values: examples.iter().map(|&example| values.get(example).copied().unwrap_or(f64::NAN)).collect(),
        };
        Self { columns: self.columns.iter().map(select).collect(), order: self.order.clone(), ..*self }
    }
}
