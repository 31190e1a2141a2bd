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
}

impl Schedule {
    /// The fraction of the peak rate at `step`, which is counted from 0.
    pub(super) fn factor(self, step: usize, steps: usize) -> f32 {
        const RISE: f32 = 0.3;
        let between = |from: f32, to: f32, share: f32| to + (from - to) * (1.0 + (PI * share).cos()) / 2.0;
        let share = ((step as f32 + 0.5) / steps as f32).min(1.0);
        match self {
            Self::Constant => 1.0,
            Self::Staircase => 0.9f32.powi((step / 50) as i32),
            Self::OneCycle if share < RISE => between(0.04, 1.0, share / RISE),
            Self::OneCycle => between(1.0, 1e-5, (share - RISE) / (1.0 - RISE)),
        }
    }
}
