//! Learning-rate schedules.

use std::f32::consts::PI;

/// How the learning rates change over a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// They stay as they are.
    Constant,
    /// They rise from a 25th of the peak over the first 30% of the steps, then fall to nearly 0, both along a cosine.
    OneCycle,
    /// They fall by a tenth after every 50 steps.
    Staircase,
    /// One cycle over most of the steps, and then a second and lower one.
    TwoCycles,
    /// They stay as they are for half of the steps, and then fall to 0 along a line.
    Falling,
}

impl Schedule {
    /// The share of the steps that the first of two cycles takes.
    pub(crate) const FIRST_CYCLE: f32 = 0.8;
    /// The peak of the second cycle, as a share of the first one's.
    const SECOND_PEAK: f32 = 0.25;

    /// The fraction of the peak rate at `step`, which is counted from 0.
    pub(super) fn factor(self, step: usize, steps: usize) -> f32 {
        let share = ((step as f32 + 0.5) / steps as f32).min(1.0);
        match self {
            Self::Constant => 1.0,
            Self::Falling => (2.0 - 2.0 * share).min(1.0),
            Self::Staircase => 0.9f32.powi((step / 50) as i32),
            Self::OneCycle => cycle(share),
            Self::TwoCycles if share < Self::FIRST_CYCLE => cycle(share / Self::FIRST_CYCLE),
            Self::TwoCycles => Self::SECOND_PEAK * cycle((share - Self::FIRST_CYCLE) / (1.0 - Self::FIRST_CYCLE)),
        }
    }
}

/// The fraction of the peak rate once this `share` of a cycle is done.
fn cycle(share: f32) -> f32 {
    const RISE: f32 = 0.3;
    let between = |from: f32, to: f32, share: f32| to + (from - to) * (1.0 + (PI * share).cos()) / 2.0;
    if share < RISE { between(0.04, 1.0, share / RISE) } else { between(1.0, 1e-5, (share - RISE) / (1.0 - RISE)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_of_two_cycles_end_at_rest() {
        let factors = [240, 799, 860, 999].map(|step| Schedule::TwoCycles.factor(step, 1000));
        assert!(
            factors.iter().zip([1.0, 0.0, 0.25, 0.0]).all(|(got, wanted)| (got - wanted).abs() < 1e-3),
            "{factors:?}"
        );
    }
}
