//! The value of a number or a date, which may depend on the country in which it was written.

/// How a file writes the numbers and dates that countries write differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// `1,234.5`, or the month before the day.
    American,
    /// `1.234,5`, or the day before the month.
    European,
}

/// The value of a number or a date under each convention that can read it.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Both conventions give this value.
    Plain(f64),
    /// Only this convention can read the cell, which is a clue to how its whole column is written.
    Only(Convention, f64),
    /// The conventions give different values, as for `1,234` or `01/02/2024`.
    Ambiguous { american: f64, european: f64 },
}

impl Reading {
    /// Combines what each convention made of a cell. It is `None` if neither could read it.
    pub fn of(american: Option<f64>, european: Option<f64>) -> Option<Self> {
        match (american, european) {
            (Some(american), Some(european)) if american != european => Some(Self::Ambiguous { american, european }),
            (Some(value), Some(_)) => Some(Self::Plain(value)),
            (Some(value), None) => Some(Self::Only(Convention::American, value)),
            (None, european) => european.map(|value| Self::Only(Convention::European, value)),
        }
    }

    /// The value. The column's `convention` matters only if the cell is ambiguous.
    pub fn value(self, convention: Convention) -> f64 {
        match (self, convention) {
            (Self::Plain(value) | Self::Only(_, value), _) => value,
            (Self::Ambiguous { american, .. }, Convention::American) => american,
            (Self::Ambiguous { european, .. }, Convention::European) => european,
        }
    }
}
