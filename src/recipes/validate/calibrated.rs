//! What a kind of target supplies, to turn held-out outputs into a calibration and a score.

use super::validated::Validated;
use crate::data::target_of;
use crate::metrics::HeldOut;
use crate::model::{Calibration, TargetRange};
use crate::recipes::options::Scale;
use crate::recipes::problem::Problem;

pub(crate) trait Calibrated {
    /// The calibration of a `blend`. It may first move the held-out outputs into the target's `range`.
    fn calibrate(&self, problem: &Problem, blend: &mut Validated, scale: Scale, range: TargetRange) -> Calibration;

    /// The score of a calibrated blend. A label counts as much as its class's entry in `weights`.
    fn score(
        &self,
        problem: &Problem,
        blend: &mut Validated,
        calibration: &Calibration,
        weights: &[f64],
    ) -> Option<HeldOut>;

    /// For each scored label, its part in that score: the squared error of a standardised number, or 1 for a right
    /// class.
    fn label_scores(&self, problem: &Problem, learned: &Validated) -> Vec<f64>;
}

impl Problem<'_> {
    pub fn target(&self) -> &'static dyn Calibrated {
        target_of!(self.data.schema.task())
    }
}
