//! The value of a number or a date, which may depend on the country in which it was written.

/// Which way a file writes what can be written in two ways.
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
    /// Both give this value.
    Plain(f64),
    /// Only one can read it, which shows how its column is written.
    Only(Convention, f64),
    /// `1,234` or `01/02/2024`.
    Ambiguous { american: f64, european: f64 },
}

impl Reading {
    pub fn of(american: Option<f64>, european: Option<f64>) -> Option<Self> {
        match (american, european) {
            (Some(american), Some(european)) if american != european => Some(Self::Ambiguous { american, european }),
            (Some(value), Some(_)) => Some(Self::Plain(value)),
            (Some(value), None) => Some(Self::Only(Convention::American, value)),
            (None, european) => european.map(|value| Self::Only(Convention::European, value)),
        }
    }

    pub fn value(self, convention: Convention) -> f64 {
        match (self, convention) {
            (Self::Plain(value) | Self::Only(_, value), _) => value,
            (Self::Ambiguous { american, .. }, Convention::American) => american,
            (Self::Ambiguous { european, .. }, Convention::European) => european,
        }
    }
}
