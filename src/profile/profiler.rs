//! Measuring a real training run from its observer: each stage warms up, runs some steps unprofiled, and then the same
//! number with every dispatch timed.

use std::time::{Duration, Instant};

use super::table::{Peak, Profile, StageProfile, Unprofiled};
use crate::Result;
use crate::data::Dataset;
use crate::gpu::{Gpu, Timings};
use crate::recipes::{Options, train};
use crate::train::{Observer, Progress};

/// After these steps the shaders are compiled, and each staging buffer has been used once.
const WARM_STEPS: usize = 4;
const USUAL_STEPS: usize = 20;

/// Profiles `options.steps` steps, 20 by default, of each stage that [`train`] would run. A recipe that trains no
/// network runs twice, and the second run is profiled as a whole.
pub fn profile(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Profile> {
    options.check()?;
    let steps = options.steps.unwrap_or(USUAL_STEPS);
    let profiled_steps = Some(steps.saturating_mul(2).saturating_add(WARM_STEPS));
    let options = &Options { profiled_steps, time: None, ..options.clone() };
    let mut stages = loop {
        let mut profiler = Profiler { gpu, steps, state: State::Outside, stages: Vec::new() };
        let trained =
            train(gpu, data, options, &mut |progress| profiler.hear(progress).and_then(|()| observer(progress)));
        trained.and(gpu.stop_timer())?;
        // Repeat if the device's timestamps failed. That happens at most once, as the host's clock then takes over.
        if let Some(stages) = profiler.stages.into_iter().collect::<Option<Vec<_>>>() {
            break stages;
        }
    };
    if stages.is_empty() {
        let timings = gpu.time_kernels(|| train(gpu, data, options, observer).map(drop))?;
        stages.push((options.method.to_string(), None, timings));
    }
    let peak_bytes = gpu.counters().peak_bytes;
    let peak = Peak::measure(gpu)?;
    Ok(Profile {
        adapter: gpu.info().clone(),
        clock: stages[0].2.clock,
        peak,
        peak_bytes,
        stages: stages.into_iter().map(|(name, free, timings)| StageProfile::new(name, free, timings, peak)).collect(),
    })
}

enum State {
    Outside,
    Warming,
    Free { since: Instant, waited: Duration },
    Timed(Unprofiled),
}

struct Profiler<'a> {
    gpu: &'a Gpu,
    steps: usize,
    state: State,
    /// Each stage's name and measurements, or `None` if its timestamps failed.
    stages: Vec<Option<(String, Option<Unprofiled>, Timings)>>,
}

impl Profiler<'_> {
    fn hear(&mut self, Progress { stage, step, loss, .. }: Progress) -> Result<()> {
        let Self { gpu, steps, .. } = *self;
        let measured = step.checked_sub(WARM_STEPS);
        self.state = match self.state {
            // Only the training loop reports a loss, and it always does after its first step.
            _ if step == 1 && loss.is_some() => State::Warming,
            State::Warming if measured == Some(0) => {
                gpu.wait()?;
                State::Free { since: Instant::now(), waited: gpu.waited() }
            }
            State::Free { since, waited } if measured == Some(steps) => {
                gpu.start_timer()?;
                let wall = since.elapsed();
                State::Timed(Unprofiled { steps, wall, host: wall.saturating_sub(gpu.waited() - waited) })
            }
            State::Timed(free) if measured == Some(steps.saturating_mul(2)) => {
                self.stages.push(gpu.stop_timer()?.map(|timings| (stage.to_owned(), Some(free), timings)));
                State::Outside
            }
            _ => return Ok(()),
        };
        Ok(())
    }
}
