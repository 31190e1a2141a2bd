//! Telling the user early how long a plan of several learners will take.

use std::time::{Duration, Instant};

use crate::notices::note;
use crate::train::{Progress, roughly};

const LEAST_TIMED: Duration = Duration::from_secs(2);
/// No forecast is given with fewer seconds than this to go.
const SHORTEST_SECONDS: f64 = 5.0;

/// Forecasts the time left, assuming that all parts of the work take equally long. That may be wrong by a factor of
/// two, so a new forecast is given once the forecast time has passed.
pub(super) struct TimeLeft {
    started: Instant,
    parts: usize,
    done: usize,
    /// Whether a part's steps are most of its time. If not, only whole parts can be timed.
    counts_steps: bool,
    /// No forecast is given until this much time has passed.
    silence: Duration,
}

impl TimeLeft {
    pub fn start(parts: usize, counts_steps: bool) -> Self {
        // A single stage gives its own forecast.
        let silence = if parts < 3 { Duration::MAX } else { LEAST_TIMED };
        Self { started: Instant::now(), parts, done: 0, counts_steps, silence }
    }

    pub fn finish_part(&mut self) {
        self.done += 1;
        self.reach(0.0);
    }

    pub fn observe(&mut self, Progress { step, steps, .. }: &Progress) {
        if self.counts_steps {
            self.reach(*step as f64 / *steps.max(&1) as f64);
        }
    }

    fn reach(&mut self, share_of_part: f64) {
        let done = self.done as f64 + share_of_part;
        let elapsed = self.started.elapsed();
        if elapsed < self.silence || done <= 0.0 {
            return;
        }
        let left = elapsed.as_secs_f64() * (self.parts as f64 / done - 1.0);
        if left > SHORTEST_SECONDS {
            self.silence = elapsed + Duration::from_secs_f64(left);
            note!("time_left", format!("the {} learners should take {} more", self.parts, roughly(left)));
        }
    }
}
