//! Timing each dispatch, by timestamp queries where they work and by the host's clock elsewhere.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Engine, Gpu};
use crate::Result;

const QUERIES_PER_SET: u32 = 4096;

/// Where times came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Timestamp queries, or on the native back end the processor's own clock.
    Device,
    /// The host waited for each dispatch, so each time includes a round trip to the device.
    Host,
}

/// A part of a training step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// From the batch to the loss.
    Forward,
    /// From the loss to the gradients.
    Backward,
    /// From the gradients to the new parameters.
    Optimiser,
    /// Outside any step, such as scoring held-out labels.
    #[default]
    Other,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["forward", "backward", "optimiser", "other"][*self as usize])
    }
}

/// One timed dispatch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelTime {
    /// The shader and its variant.
    pub name: String,
    /// The sizes that its launcher declared, or else the length of its largest buffer.
    pub shape: Vec<usize>,
    /// The part of a step that it belongs to.
    pub phase: Phase,
    /// When it began, from the start of the timing.
    pub start: Duration,
    /// How long it ran.
    pub duration: Duration,
    /// The floating-point operations that its launcher declared; 0 where it declared none.
    pub flops: u64,
    /// Its inputs and outputs, each counted once.
    pub bytes: u64,
}

/// Every dispatch of a piece of work, in order, and what the host did meanwhile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// Where the times came from.
    pub clock: Clock,
    /// From the start of the timing to the end of the work.
    pub wall: Duration,
    /// The dispatches.
    pub kernels: Vec<KernelTime>,
    /// When the host began to record each phase.
    pub phases: Vec<(Phase, Duration)>,
    /// When it was blocked, waiting for the device.
    pub waits: Vec<Range<Duration>>,
}

/// The running timer, and what outlasts it.
#[derive(Default)]
pub(super) struct Stopwatch {
    timer: Option<Timer>,
    waited: Duration,
    /// The driver offers timestamps, but has returned zeros.
    stamps_failed: bool,
}

struct Timer {
    started: Instant,
    timings: Timings,
    query_sets: Vec<wgpu::QuerySet>,
}

impl Gpu {
    /// Runs `work` and times each of its dispatches. Where the driver's timestamps turn out to be zeros, `work` runs
    /// a second time under the host's clock.
    pub fn time_kernels(&self, mut work: impl FnMut() -> Result<()>) -> Result<Timings> {
        loop {
            self.start_timer()?;
            let outcome = work();
            let timings = self.stop_timer();
            if let Some(timings) = outcome.and(timings)? {
                return Ok(timings);
            }
        }
    }

    /// Starts afresh, once the recorded work has ended.
    pub(crate) fn start_timer(&self) -> Result<()> {
        self.wait()?;
        let mut stopwatch = self.0.stopwatch.borrow_mut();
        let stamped = match &self.0.engine {
            Engine::Wgpu(driver) => {
                driver.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) && !stopwatch.stamps_failed
            }
            Engine::Native(_) => true,
        };
        let clock = if stamped { Clock::Device } else { Clock::Host };
        let timings = Timings { clock, wall: Duration::ZERO, kernels: vec![], phases: vec![], waits: vec![] };
        stopwatch.timer = Some(Timer { started: Instant::now(), timings, query_sets: Vec::new() });
        Ok(())
    }

    /// None if no timer ran, or if the timestamps were zeros; after that, timers use the host's clock.
    pub(crate) fn stop_timer(&self) -> Result<Option<Timings>> {
        // Queries are resolved only after the work has ended: some Metal drivers report stale values otherwise.
        let ended = self.wait();
        let timer = self.0.stopwatch.borrow_mut().timer.take();
        let Some(Timer { started, mut timings, query_sets }) = ended.map(|()| timer)? else { return Ok(None) };
        timings.wall = started.elapsed();
        let Some(driver) = self.0.engine.driver() else { return Ok(Some(timings)) };
        let mut stamps: Vec<[u64; 2]> = Vec::new();
        for set in &query_sets {
            let queries = QUERIES_PER_SET.min(2 * (timings.kernels.len() - stamps.len()) as u32);
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let resolved = self.create_buffer(u64::from(queries) * 8, usage, false)?;
            self.encode(|encoder| encoder.resolve_query_set(set, 0..queries, &resolved, 0));
            stamps.extend(self.read_raw(&resolved, 0, resolved.size(), bytemuck::pod_collect_to_vec::<_, [u64; 2]>)?);
        }
        let sound = timings.place(&stamps, driver.queue.get_timestamp_period());
        self.0.stopwatch.borrow_mut().stamps_failed |= !sound;
        Ok(sound.then_some(timings))
    }

    /// Tells a running timer that what is recorded from now on belongs to `phase`.
    pub(crate) fn enter(&self, phase: Phase) {
        if let Some(timer) = &mut self.0.stopwatch.borrow_mut().timer {
            timer.timings.phases.push((phase, timer.started.elapsed()));
        }
    }

    /// How long the host has been blocked on the device, in all.
    pub(crate) fn waited(&self) -> Duration {
        self.0.stopwatch.borrow().waited
    }

    pub(super) fn note_wait(&self, since: Instant) {
        let mut stopwatch = self.0.stopwatch.borrow_mut();
        stopwatch.waited += since.elapsed();
        if let Some(Timer { started, timings, .. }) = &mut stopwatch.timer {
            timings.waits.push(since - *started..started.elapsed());
        }
    }

    /// Notes a native kernel that has just ended. The host counts as having waited for it, as it would for a GPU.
    pub(super) fn note_native_kernel(&self, since: Instant, describe: &dyn Fn() -> KernelTime) {
        self.note_wait(since);
        if let Some(Timer { timings, .. }) = &mut self.0.stopwatch.borrow_mut().timer
            && let Some(Range { start, end }) = timings.waits.last().cloned()
        {
            timings.kernels.push(KernelTime { phase: timings.phase(), start, duration: end - start, ..describe() });
        }
    }

    /// Records a dispatch, timing it if a timer is running.
    pub(super) fn timed(&self, describe: impl Fn() -> KernelTime, dispatch: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(mut timer) = self.0.stopwatch.borrow_mut().timer.take() else { return dispatch() };
        let mut kernel = KernelTime { phase: timer.timings.phase(), ..describe() };
        match timer.timings.clock {
            Clock::Device => {
                let query = 2 * timer.timings.kernels.len() as u32 % QUERIES_PER_SET;
                if query == 0 {
                    let ty = wgpu::QueryType::Timestamp;
                    let count = QUERIES_PER_SET;
                    let descriptor = wgpu::QuerySetDescriptor { label: None, ty, count };
                    timer.query_sets.push(self.driver().device.create_query_set(&descriptor));
                }
                self.begin_stamped_pass(&timer.query_sets[timer.query_sets.len() - 1], query);
                dispatch()?;
            }
            Clock::Host => {
                self.wait()?;
                kernel.start = timer.started.elapsed();
                dispatch().and_then(|()| self.wait())?;
                kernel.duration = timer.started.elapsed() - kernel.start;
                timer.timings.waits.push(kernel.start..kernel.start + kernel.duration);
            }
        }
        timer.timings.kernels.push(kernel);
        self.0.stopwatch.borrow_mut().timer = Some(timer);
        Ok(())
    }
}

impl Timings {
    /// The phase that is being recorded.
    fn phase(&self) -> Phase {
        self.phases.last().map_or(Phase::Other, |&(phase, _)| phase)
    }

    /// Gives the kernels their times, unless the driver left one unstamped. The two clocks have no common origin, so
    /// the last kernel is taken to end with the work.
    fn place(&mut self, stamps: &[[u64; 2]], nanoseconds_per_tick: f32) -> bool {
        let span = |from: u64, to: u64| {
            Duration::from_nanos((to.saturating_sub(from) as f64 * f64::from(nanoseconds_per_tick)) as u64)
        };
        let last = stamps.last().map_or(0, |&[_, end]| end);
        for (kernel, &[start, end]) in self.kernels.iter_mut().zip(stamps) {
            (kernel.start, kernel.duration) = (self.wall.saturating_sub(span(start, last)), span(start, end));
        }
        !stamps.as_flattened().contains(&0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Shader;

    static NOTHING: Shader = Shader::new("nothing", "@compute @workgroup_size(1) fn main() {}", &[]);

    #[test]
    fn once_stamps_have_failed_the_host_clock_times_each_dispatch() -> Result<()> {
        let gpu = Gpu::for_wgsl_tests();
        gpu.0.stopwatch.borrow_mut().stamps_failed = true;
        let timings = gpu.time_kernels(|| (0..3).try_for_each(|_| gpu.launch(&NOTHING).groups(1)))?;
        assert_eq!(timings.clock, Clock::Host);
        assert_eq!(timings.kernels.iter().filter(|kernel| !kernel.duration.is_zero()).count(), 3);
        Ok(())
    }

    #[test]
    fn stamps_end_with_the_work_and_a_zero_is_a_failure() {
        let (wall, kernels) = (Duration::from_nanos(100), vec![KernelTime::default(); 2]);
        let mut timings = Timings { clock: Clock::Device, wall, kernels, phases: vec![], waits: vec![] };
        assert!(timings.place(&[[1000, 1010], [1015, 1020]], 2.0));
        let placed = timings.kernels.iter().map(|kernel| [kernel.start, kernel.duration].map(|time| time.as_nanos()));
        assert_eq!(placed.collect::<Vec<_>>(), [[60, 20], [90, 10]]);
        assert!(!timings.place(&[[1000, 1010], [0, 0]], 2.0));
    }
}
