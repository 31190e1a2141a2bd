//! Each tag is a quantity, which is 1 for the examples that have it.

use super::measured::Measured;
use crate::data::{Tags, tags_in};
use crate::run::Outcome;

impl Measured for Tags {
    fn names(&self, classes: &[String]) -> Vec<String> {
        classes.into()
    }

    fn are_shares(&self) -> bool {
        true
    }

    fn of_label(&self, label: &str, classes: &[String]) -> Option<Vec<f64>> {
        let tags = tags_in(label);
        Some(classes.iter().map(|class| f64::from(tags.contains(class))).collect())
    }

    fn of_prediction(&self, outputs: &[f64]) -> Vec<f64> {
        outputs.into()
    }

    fn of_held_out(&self, outcome: &Outcome, _: &[String]) -> Option<Vec<f64>> {
        let Outcome::Tags { probabilities, .. } = outcome else { return None };
        Some(probabilities.iter().copied().map(f64::from).collect())
    }
}
