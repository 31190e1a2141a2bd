//! Each class is a quantity, which is 1 for the examples of that class.

use super::measured::Measured;
use crate::data::Classes;
use crate::metrics::ranked;
use crate::run::Outcome;

impl Measured for Classes {
    fn names(&self, classes: &[String]) -> Vec<String> {
        classes.into()
    }

    fn are_shares(&self) -> bool {
        true
    }

    fn of_label(&self, label: &str, classes: &[String]) -> Option<Vec<f64>> {
        Some(classes.iter().map(|class| f64::from(class == label)).collect())
    }

    fn of_prediction(&self, outputs: &[f64]) -> Vec<f64> {
        let likeliest = ranked(outputs)[0];
        with_rest_shared(likeliest, outputs[likeliest], outputs.len())
    }

    fn of_held_out(&self, outcome: &Outcome, classes: &[String]) -> Option<Vec<f64>> {
        let Outcome::Class { prediction, confidence, .. } = outcome else { return None };
        Some(with_rest_shared(classes.iter().position(|class| class == prediction)?, *confidence, classes.len()))
    }
}

/// A run stores only the likeliest class and its probability, so the other classes share the rest equally.
fn with_rest_shared(likeliest: usize, confidence: f64, classes: usize) -> Vec<f64> {
    let rest = (1.0 - confidence) / (classes - 1).max(1) as f64;
    (0..classes).map(|class| if class == likeliest { confidence } else { rest }).collect()
}
