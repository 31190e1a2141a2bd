//! Checks that a column has the same unit in every file. Units are never converted.

use crate::data::strings::{is_same_unit, quote};
use crate::notices::warning;
use crate::{Error, Result};

/// The unit of a column of numbers.
#[derive(Clone, Default)]
pub struct Unit {
    /// Empty if the table states no unit.
    pub name: String,
    /// Whether no number is larger than 1.
    pub may_be_fractions: bool,
}

impl Unit {
    /// Refuses a unit other than the `expected` one, and warns where only one of the two is known and that may matter.
    /// `column` names the column in a message, and `reference` says where the expected unit was found.
    pub fn compare(&self, expected: &str, column: &str, reference: &str) -> Result<()> {
        match (self.name.as_str(), expected) {
            (own, _) if is_same_unit(own, expected) => {}
            ("", "%") if self.may_be_fractions => {
                let problem = format!("it is in % in {reference}, so 0.5 is read as 0.5%");
                warning!("unit_missing", format!("{column}: {problem}"), "if it means 50%, write that");
            }
            ("", _) => {}
            (own, "") => {
                let problem = format!("it is in {} here and has no unit in {reference}", quote(own));
                warning!("unit_added", format!("{column}: {problem}; the numbers are read as written"));
            }
            (own, _) => {
                let problem = format!("it is in {} here, but in {} in {reference}", quote(own), quote(expected));
                return Err(Error::input(format!("{column}: {problem}; convert it")));
            }
        }
        Ok(())
    }
}
