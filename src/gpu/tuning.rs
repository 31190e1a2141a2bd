//! Choosing among ways to do one job by timing them, and remembering the choice.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use super::Gpu;
use crate::Result;

const FILE: &str = "tiles";
/// How many of the likeliest candidates are timed.
const TRIED: usize = 3;
/// Timing a smaller job would mostly measure its dispatch.
const LEAST_FLOPS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Choices {
    /// Read from the cache when first needed.
    made: Option<BTreeMap<String, String>>,
    /// The work spent on each job that has no choice yet.
    spent: HashMap<String, usize>,
    /// The tile that [`Gpu::with_tile`] has put in place of any choice.
    imposed: Option<usize>,
}

impl Gpu {
    /// The index of the fastest of `names`, which come likeliest first. `trial` runs one, without lasting effect.
    ///
    /// Trying a candidate means compiling it. So the first one serves until the job has cost about as much as the
    /// trials will, and a short run pays for none.
    pub(crate) fn fastest(
        &self,
        job: impl FnOnce() -> String,
        flops: usize,
        names: &[&str],
        trial: impl Fn(usize) -> Result<()>,
    ) -> Result<usize> {
        if names.len() < 2 || flops < LEAST_FLOPS {
            return Ok(0);
        }
        let job = job();
        let Choices { made, spent, .. } = &mut *self.driver().choices.borrow_mut();
        let stored = || serde_json::from_slice(&self.0.cache.read(FILE)?).ok();
        let made = made.get_or_insert_with(|| stored().unwrap_or_default());
        if let Some(index) = made.get(&job).and_then(|choice| names.iter().position(|name| name == choice)) {
            return Ok(index);
        }
        let spent = spent.entry(job.clone()).or_default();
        let worthwhile = if self.0.info.software { 5e10 } else { 2e11 };
        *spent += flops;
        if (*spent as f64) < worthwhile && !self.0.options.tune_at_once {
            return Ok(0);
        }
        let mut best = vec![Duration::MAX; names.len().min(TRIED)];
        // Candidates take turns, so that a moment of other load cannot decide. The first round compiles.
        for _ in 0..4 {
            for (index, best) in best.iter_mut().enumerate() {
                let repeats = Duration::from_millis(2).div_duration_f64(*best).clamp(1.0, 50.0) as u32;
                *best = self.time_repeats(repeats, || trial(index))?.min(*best);
            }
        }
        let index = (0..best.len()).min_by_key(|&index| best[index]).unwrap_or(0);
        made.insert(job, names[index].to_owned());
        self.0.cache.write(FILE, &serde_json::to_vec(made).unwrap_or_default());
        Ok(index)
    }

    /// Runs `work` on an adapter, giving every product the family's tile with this index.
    pub(crate) fn with_tile<T>(&self, index: usize, work: impl FnOnce() -> T) -> T {
        let outer = self.driver().choices.borrow_mut().imposed.replace(index);
        let outcome = work();
        self.driver().choices.borrow_mut().imposed = outer;
        outcome
    }

    /// The index of the tile that every product must use now, if there is one.
    pub(crate) fn imposed_tile(&self) -> Option<usize> {
        self.driver().choices.borrow().imposed.or(self.forced_tile())
    }

    /// The mean time of `work`, from recording to completion.
    pub(crate) fn time_repeats(&self, repeats: u32, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
        self.wait()?;
        let start = Instant::now();
        (0..repeats).try_for_each(|_| work())?;
        self.wait().map(|()| start.elapsed() / repeats)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::gpu::{Backend, GpuOptions};

    #[test]
    fn a_job_is_tried_once_it_has_cost_enough_and_its_choice_outlasts_the_device() -> Result<()> {
        let (folder, trials) = (tempfile::tempdir().unwrap(), Cell::new(0));
        let open = || Gpu::open(GpuOptions { cache: Some(folder.path().into()), ..Default::default() });
        let choose = |gpu: &Gpu, flops, names: [&'static str; 2]| {
            let trial = |_| {
                trials.set(trials.get() + 1);
                Ok(())
            };
            gpu.fastest(|| "job".into(), flops, &names, trial).map(|index| (names[index], trials.take() > 0))
        };
        let gpu = open()?;
        assert_eq!(gpu.backend(), Backend::Wgsl, "this test needs an adapter; `make test` installs one");
        assert_eq!(choose(&gpu, 1 << 30, ["a", "b"])?, ("a", false));
        let (choice, tried) = choose(&gpu, 1 << 40, ["a", "b"])?;
        assert!(tried);
        for names in [["a", "b"], ["b", "a"]] {
            assert_eq!(choose(&open()?, 1 << 40, names)?, (choice, false));
        }
        assert!(choose(&open()?, 1 << 40, ["c", "d"])?.1, "a choice that is no candidate is made again");
        Ok(())
    }
}
