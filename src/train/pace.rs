//! How fast a stage is going: for the setting `time`, and to tell the user how long to wait.

use std::time::{Duration, Instant};

use crate::notices::note;

/// No forecast is shown for a stage that has less time than this to go.
const SHORTEST_FORECAST: Duration = Duration::from_secs(10);
/// A forecast waits until steps have been timed for this long.
const LEAST_TIMED: Duration = Duration::from_secs(1);

pub(crate) struct Pace {
    started: Instant,
    /// When the first steps finished, and how many they were. They compile shaders, so timing starts after them.
    warm: Option<(Instant, usize)>,
    done_at_start: usize,
    done: usize,
    has_forecast: bool,
}

impl Pace {
    /// Starts the clock. `done` is the number of steps that were finished before, as in a resumed run.
    pub fn start(done: usize) -> Self {
        Self { started: Instant::now(), warm: None, done_at_start: done, done, has_forecast: false }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Notes that the device has finished this many steps.
    pub fn reach(&mut self, done: usize) {
        self.warm.get_or_insert((Instant::now(), done));
        self.done = done;
    }

    /// The total number of steps that the stage will reach if it runs for `time`.
    pub fn steps_within(&self, time: Duration) -> usize {
        let left = time.saturating_sub(self.started.elapsed());
        self.done.saturating_add(left.div_duration_f64(self.per_step()) as usize).max(1)
    }

    /// Logs the expected remaining time, once, and only for a long stage.
    pub fn forecast(&mut self, stage: &str, steps: usize) {
        let is_timed = self.warm.is_some_and(|(since, done)| since.elapsed() > LEAST_TIMED && done < self.done);
        if self.has_forecast || !is_timed {
            return;
        }
        self.has_forecast = true;
        let left = self.per_step().as_secs_f64() * steps.saturating_sub(self.done) as f64;
        if left > SHORTEST_FORECAST.as_secs_f64() {
            note!("time_left", format!("{stage} should take {}", roughly(left)));
        }
    }

    fn per_step(&self) -> Duration {
        let warm = self.warm.filter(|&(_, done)| done < self.done);
        let (since, before) = warm.unwrap_or((self.started, self.done_at_start));
        since.elapsed().div_f64((self.done - before).max(1) as f64).max(Duration::from_nanos(1))
    }
}

pub(crate) fn roughly(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("about {:.0} s", (seconds / 5.0).ceil() * 5.0),
        ..6000.0 => format!("about {:.0} min", seconds / 60.0),
        _ => format!("about {:.1} h", seconds / 3600.0),
    }
}
