//! How fast a stage is going: for `--time`, and to tell the user how long to wait.

use std::time::{Duration, Instant};

/// A stage that is shorter than this gets no forecast.
const WORTH_TELLING: Duration = Duration::from_secs(10);
/// A forecast waits for this much warm work.
const ENOUGH_TO_JUDGE: Duration = Duration::from_secs(1);

pub(crate) struct Pace {
    started: Instant,
    /// When the first steps were done, and how many. They compile shaders, so they say little about the others.
    warm: Option<(Instant, usize)>,
    first: usize,
    done: usize,
    told: bool,
}

impl Pace {
    /// With this many steps done before.
    pub fn start(first: usize) -> Self {
        Self { started: Instant::now(), warm: None, first, done: first, told: false }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Notes that the device has finished this many steps.
    pub fn reach(&mut self, done: usize) {
        self.warm.get_or_insert((Instant::now(), done));
        self.done = done;
    }

    /// How many steps there will have been when the stage has run for `time`.
    pub fn steps_within(&self, time: Duration) -> usize {
        let left = time.saturating_sub(self.started.elapsed());
        self.done.saturating_add(left.div_duration_f64(self.per_step()) as usize).max(1)
    }

    /// Says once how long a long stage will take.
    pub fn forecast(&mut self, stage: &str, steps: usize) {
        if self.told || !self.warm.is_some_and(|(since, done)| since.elapsed() > ENOUGH_TO_JUDGE && done < self.done) {
            return;
        }
        self.told = true;
        let left = self.per_step().as_secs_f64() * steps.saturating_sub(self.done) as f64;
        if left > WORTH_TELLING.as_secs_f64() {
            log::info!("{stage} should take {}", roughly(left));
        }
    }

    fn per_step(&self) -> Duration {
        let (since, before) = self.warm.filter(|&(_, done)| done < self.done).unwrap_or((self.started, self.first));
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
