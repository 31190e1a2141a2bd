//! The native back end: the machine's own processor, with no driver between.
//!
//! Its kernels are Rust functions that run when they are called, so there is nothing to record or wait for.

mod call;
mod instructions;
mod memory;
mod threads;

use std::num::NonZero;
use std::sync::Mutex;

use super::{AdapterInfo, GpuOptions};
use crate::settings::DEVICE;
use crate::{Error, Result};

pub(crate) use instructions::Instructions;
pub(crate) use memory::HostMemory;

/// What `--device` calls it. A colon and the name of an instruction set may follow.
const NAME: &str = "cpu";

pub(super) const BACKEND: &str = "native";

/// Kernels keep indices into a buffer in 32 bits, as they do on a GPU.
const MAX_BUFFER_BYTES: u64 = (1 << 32) - 256;

/// Work of fewer cycles than this is over before a second thread has fetched its share of the data.
const LEAST_CYCLES_PER_THREAD: usize = 20_000;

/// With a few jobs for each thread, the others can make up for one that starts late.
const JOBS_PER_THREAD: usize = 4;

/// Jobs are listed this many at a time, as a list of millions of tiny ones would outgrow their data.
const JOBS_PER_ROUND: usize = 4096;

/// The processor, as a kernel sees it: an instruction set, and threads to share work among.
///
/// A kernel must give the same bits however its work is shared. So no sum may cross from one job into another,
/// unless those jobs are cut by the shapes alone.
pub(crate) struct Cpu {
    instructions: Instructions,
    team: threads::Team,
    least_cycles_per_thread: usize,
}

/// A name for [`GpuOptions::device`] for each instruction set of this machine, best first.
pub fn native_devices() -> Vec<String> {
    Instructions::available().map(|instructions| format!("{NAME}:{}", instructions.name())).collect()
}

impl From<&Cpu> for Instructions {
    #[inline]
    fn from(cpu: &Cpu) -> Self {
        cpu.instructions
    }
}

impl Cpu {
    /// The instruction set that `device` asks for, or none if it does not name the native back end.
    pub(super) fn named(device: &str) -> Result<Option<Instructions>> {
        let device = device.to_lowercase();
        if device == NAME {
            return Ok(Some(Instructions::best()));
        }
        let Some(wanted) = device.strip_prefix(NAME).and_then(|rest| rest.strip_prefix(':')) else { return Ok(None) };
        match Instructions::available().find(|instructions| instructions.name() == wanted) {
            Some(instructions) => Ok(Some(instructions)),
            None => Err(Error::input(format!(
                "this processor has no {wanted:?} instructions; give {DEVICE} one of: {NAME}, {}",
                native_devices().join(", ")
            ))),
        }
    }

    pub(super) fn new(instructions: Instructions, options: &GpuOptions) -> Self {
        let threads = options.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let least_cycles_per_thread = if options.always_share { 1 } else { LEAST_CYCLES_PER_THREAD };
        Self { instructions, team: threads::Team::new(threads), least_cycles_per_thread }
    }

    pub(super) fn describe(instructions: Instructions) -> AdapterInfo {
        AdapterInfo {
            index: AdapterInfo::UNLISTED,
            name: NAME.into(),
            backend: BACKEND,
            kind: "cpu",
            software: true,
            driver: instructions.name().into(),
            features: Vec::new(),
            max_buffer_bytes: MAX_BUFFER_BYTES,
            max_workgroup_bytes: 0,
            max_workgroup_threads: 0,
            subgroup_sizes: [0; 2],
            f16_fragment: None,
            memory_bytes: None,
            bus_address: None,
        }
    }

    pub fn instructions(&self) -> Instructions {
        self.instructions
    }

    /// How many threads are worth giving to work that would take one of them about `cycles`.
    pub fn threads_for(&self, cycles: usize) -> usize {
        self.team.free_threads().min(cycles / self.least_cycles_per_thread).max(1)
    }

    /// How many of `count` items, which take about `cycles_each`, to put in one job. At least one.
    pub fn items_per_job(&self, count: usize, cycles_each: usize) -> usize {
        match self.threads_for(count.saturating_mul(cycles_each)) {
            1 => count.max(1),
            threads => count.div_ceil(threads * JOBS_PER_THREAD),
        }
    }

    /// Does every job, on as many threads as are free, and returns when all are done.
    pub fn each<Job: Send>(&self, jobs: impl IntoIterator<Item = Job>, work: impl Fn(Job) + Sync) {
        let mut jobs = jobs.into_iter();
        if self.team.free_threads() == 1 || jobs.size_hint().1.is_some_and(|most| most <= 1) {
            return jobs.for_each(work);
        }
        loop {
            let round = Vec::from_iter(jobs.by_ref().take(JOBS_PER_ROUND).map(|job| Mutex::new(Some(job))));
            self.team.run(round.len(), &|index| {
                let job = threads::lock(&round[index]).take();
                job.into_iter().for_each(&work);
            });
            if round.len() < JOBS_PER_ROUND {
                return;
            }
        }
    }

    /// Like [`Self::each`], but on this thread alone if all the jobs together take too few `cycles` to share.
    pub fn each_if_large<Job: Send>(
        &self,
        cycles: usize,
        jobs: impl IntoIterator<Item = Job>,
        work: impl Fn(Job) + Sync,
    ) {
        if self.threads_for(cycles) == 1 { jobs.into_iter().for_each(work) } else { self.each(jobs, work) }
    }

    /// Fills `result`, whose rows are `row_len` long. `work` gets the index of a row, and some rows from there on.
    pub fn fill_rows(
        &self,
        result: &mut [f32],
        row_len: usize,
        cycles_per_row: usize,
        work: impl Fn(usize, &mut [f32]) + Sync,
    ) {
        if result.is_empty() {
            return;
        }
        let rows = self.items_per_job(result.len().div_ceil(row_len), cycles_per_row);
        self.each(result.chunks_mut(rows * row_len).enumerate(), |(job, part)| work(job * rows, part));
    }

    /// Fills `result`. `work` gets the index of an element, and some elements from there on.
    pub fn fill(&self, result: &mut [f32], cycles_per_16: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
        // Sixteen elements are a cache line, which two threads should not share.
        self.fill_rows(result, 16, cycles_per_16, |line, part| work(16 * line, part));
    }
}
