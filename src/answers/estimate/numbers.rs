//! A number has one quantity: itself.

use super::measured::Measured;
use crate::data::Numbers;
use crate::run::Outcome;

impl Measured for Numbers {
    fn names(&self, _: &[String]) -> Vec<String> {
        vec!["mean".into()]
    }

    fn are_shares(&self) -> bool {
        false
    }

    fn of_label(&self, label: &str, _: &[String]) -> Option<Vec<f64>> {
        Some(vec![label.parse().ok()?])
    }

    fn of_prediction(&self, outputs: &[f64]) -> Vec<f64> {
        outputs.into()
    }

    fn of_held_out(&self, outcome: &Outcome, _: &[String]) -> Option<Vec<f64>> {
        if let Outcome::Number { prediction, .. } = outcome { Some(vec![*prediction]) } else { None }
    }
}
