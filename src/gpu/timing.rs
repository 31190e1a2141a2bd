//! Timing each dispatch, by timestamp queries where they work and by the host's clock elsewhere.

use std::time::{Duration, Instant};

use super::Gpu;
use crate::Result;

const QUERIES_PER_SET: u32 = 4096;

/// Where times came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Timestamp queries.
    Device,
    /// The host waited for each dispatch, so each time includes a round trip to the device.
    Host,
}

/// One timed dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelTime {
    /// The shader and its variant.
    pub name: String,
    /// How long it ran.
    pub duration: Duration,
    /// The floating-point operations that its launcher declared; 0 where it declared none.
    pub flops: u64,
}

/// Every dispatch of a piece of work, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// Where the times came from.
    pub clock: Clock,
    /// The dispatches.
    pub kernels: Vec<KernelTime>,
}

pub(super) struct Timer {
    timings: Timings,
    query_sets: Vec<wgpu::QuerySet>,
}

impl Gpu {
    /// Runs `work` and times each of its dispatches. Where the driver's timestamps turn out to be all zero,
    /// `work` runs a second time under the host's clock.
    pub fn time_kernels(&self, mut work: impl FnMut() -> Result<()>) -> Result<Timings> {
        if self.0.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            let timings = self.time_with(Clock::Device, &mut work)?;
            if timings.kernels.is_empty() || timings.kernels.iter().any(|kernel| !kernel.duration.is_zero()) {
                return Ok(timings);
            }
        }
        self.time_with(Clock::Host, &mut work)
    }

    fn time_with(&self, clock: Clock, work: &mut impl FnMut() -> Result<()>) -> Result<Timings> {
        let empty = || Timer { timings: Timings { clock, kernels: Vec::new() }, query_sets: Vec::new() };
        self.0.timer.replace(Some(empty()));
        // Queries are resolved only after the work has ended: some Metal drivers report stale values otherwise.
        let outcome = work().and_then(|()| self.wait());
        let Timer { mut timings, query_sets } = self.0.timer.take().unwrap_or_else(empty);
        outcome?;
        for (set, kernels) in query_sets.iter().zip(timings.kernels.chunks_mut(QUERIES_PER_SET as usize / 2)) {
            let queries = 2 * kernels.len() as u32;
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let resolved = self.create_buffer(u64::from(queries) * 8, usage, false)?;
            self.encode(|encoder| encoder.resolve_query_set(set, 0..queries, &resolved, 0));
            let stamps: Vec<[u64; 2]> = self.read_raw(&resolved, 0, resolved.size(), bytemuck::pod_collect_to_vec)?;
            for (kernel, [start, end]) in kernels.iter_mut().zip(stamps) {
                let nanoseconds = end.saturating_sub(start) as f64 * f64::from(self.0.queue.get_timestamp_period());
                kernel.duration = Duration::from_nanos(nanoseconds as u64);
            }
        }
        Ok(timings)
    }

    /// Records a dispatch, timing it if a timer is running.
    pub(super) fn timed(&self, name: &str, flops: u64, dispatch: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut timer = self.0.timer.borrow_mut();
        let Some(Timer { timings, query_sets }) = timer.as_mut() else { return dispatch() };
        let duration = match timings.clock {
            Clock::Device => {
                let query = 2 * timings.kernels.len() as u32 % QUERIES_PER_SET;
                if query == 0 {
                    let (ty, count) = (wgpu::QueryType::Timestamp, QUERIES_PER_SET);
                    query_sets.push(self.0.device.create_query_set(&wgpu::QuerySetDescriptor {
                        label: None,
                        ty,
                        count,
                    }));
                }
                self.begin_stamped_pass(&query_sets[query_sets.len() - 1], query);
                dispatch()?;
                Duration::ZERO
            }
            Clock::Host => {
                self.wait()?;
                let start = Instant::now();
                dispatch()?;
                self.wait()?;
                start.elapsed()
            }
        };
        timings.kernels.push(KernelTime { name: name.to_owned(), duration, flops });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Shader;

    static NOTHING: Shader = Shader::new("nothing", "@compute @workgroup_size(1) fn main() {}", &[]);

    #[test]
    fn the_host_clock_times_each_dispatch() -> Result<()> {
        let gpu = Gpu::new()?;
        let timings = gpu.time_with(Clock::Host, &mut || (0..3).try_for_each(|_| gpu.launch(&NOTHING).groups(1)))?;
        assert_eq!(timings.clock, Clock::Host);
        assert_eq!(timings.kernels.iter().filter(|kernel| !kernel.duration.is_zero()).count(), 3);
        Ok(())
    }
}
