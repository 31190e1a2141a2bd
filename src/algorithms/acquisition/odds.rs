//! The chance that a pick counts: that its run succeeds, and that its outcomes meet their bounds.

use super::success::Success;
use crate::algorithms::surrogate::Points;

/// The chances of one point, as logarithms. The outcomes are taken to be independent.
#[derive(Clone, Copy, Default)]
pub struct Odds {
    of_bounds: f64,
    of_success: f64,
    /// What the point's expected improvement is multiplied by.
    pub log_weight: f64,
}

impl Odds {
    /// The odds of the `points`, before any bound is considered.
    pub fn of_success(success: Option<&Success>, points: &Points) -> Vec<Self> {
        let Some(success) = success else { return vec![Self::default(); points.ncols()] };
        let odds =
            |log_chance| Self { of_bounds: 0.0, of_success: log_chance, log_weight: success.log_weight(log_chance) };
        success.log_chances(points).into_iter().map(odds).collect()
    }

    /// Adds a bound that is met with this chance, and that weighs the pick by this factor; both are logarithms.
    pub fn add_bound(&mut self, log_chance: f64, log_weight: f64) {
        self.of_bounds += log_chance;
        self.log_weight += log_weight;
    }

    pub fn chance(self) -> f64 {
        (self.of_bounds + self.of_success).exp()
    }

    /// Whether the bounds are likelier met than not.
    pub fn favour_bounds(self) -> bool {
        self.of_bounds.exp() > 0.5
    }
}
