//! What a user asks of an estimate.

use super::parts::Parts;
use crate::data::Dataset;
use crate::metrics::require_level;
use crate::settings::{BY, WITHIN};
use crate::{Error, Result};

/// What to estimate, and how closely.
pub struct Question {
    /// The share of intervals that should hold the truth.
    pub level: f64,
    /// Parts of the data to estimate too.
    pub by: Option<Parts>,
    /// A wanted half-width of the intervals, for which to count the labels that it would take.
    pub within: Option<f64>,
    /// The examples that were drawn at random, and those that were chosen, where no label file says so.
    pub drawn: Vec<usize>,
    pub chosen: Vec<usize>,
}

impl Default for Question {
    fn default() -> Self {
        Self { level: 0.9, by: None, within: None, drawn: Vec::new(), chosen: Vec::new() }
    }
}

impl Question {
    pub(crate) fn check(&self, data: &Dataset) -> Result<()> {
        require_level(self.level)?;
        let count = data.examples.len();
        let problem = match self.within {
            Some(within) if !(within > 0.0 && within.is_finite()) => format!("{WITHIN} must be a number above 0"),
            Some(within) if within >= 1.0 && data.schema.task().measured().are_shares() => {
                format!("shares run from 0 to 1, so for five percentage points write {}", WITHIN.with(0.05))
            }
            _ if self.by.as_ref().is_some_and(|parts| parts.of_examples.len() != count) => {
                format!("{BY} needs a value for each of the {count} examples")
            }
            _ => return Ok(()),
        };
        Err(Error::Input(problem))
    }
}
