//! The profile's table: timed dispatches, summed by phase, kernel and shape.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::Result;
use crate::cases::{peaks, spelled};
use crate::gpu::{AdapterInfo, Clock, Gpu, KernelTime, Phase, Timings};
use crate::ordering::OrderBy;

/// The printed table sums the kernels below this share of a step into one line for each phase.
const LEAST_SHARE: f64 = 0.003;

/// Where a training run's time goes. It prints as a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// What it ran on.
    pub adapter: AdapterInfo,
    /// Where the kernels' times came from.
    pub clock: Clock,
    /// The most that this device can do.
    pub peak: Peak,
    /// The most device memory that was in use at once.
    pub peak_bytes: u64,
    /// Each stage of training, in order.
    pub stages: Vec<StageProfile>,
}

/// A device's speed, as measured.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Peak {
    /// The rate of multiply-adds in registers.
    pub gflops: f64,
    /// The rate of a copy from one large buffer to another, reads and writes together.
    pub gbps: f64,
}

/// One stage. Times and counts are per step.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageProfile {
    /// The stage's name.
    pub stage: String,
    /// How many steps were profiled. None for a recipe without steps, whose whole run counts as one.
    pub steps: Option<usize>,
    /// A step without the profiler.
    pub unprofiled_ms: Option<f64>,
    /// A step with the profiler.
    pub ms: f64,
    /// How much longer a profiled step is, as a share of the unprofiled step.
    pub overhead: Option<f64>,
    /// The host's own work in an unprofiled step: batches, and recording. The device works meanwhile.
    pub host_ms: f64,
    /// The part of a profiled step in which no kernel ran. Copies between buffers fall into it.
    pub idle_ms: f64,
    /// The kernels' time in each phase.
    pub phases: Vec<PhaseRow>,
    /// By phase, and within each the slowest first.
    pub kernels: Vec<KernelRow>,
    #[serde(skip)]
    pub(super) timings: Timings,
}

/// All kernels of one phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseRow {
    /// Which phase.
    pub phase: Phase,
    /// Its dispatches.
    pub calls: f64,
    /// Their time.
    pub ms: f64,
    /// That time over the profiled step's.
    pub share: f64,
}

/// One kernel at one shape, in one phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KernelRow {
    /// The shader and its variant.
    pub name: String,
    /// Its sizes, like `288x64x1024`.
    pub shape: String,
    /// Its phase, calls and time.
    #[serde(flatten)]
    pub total: PhaseRow,
    /// 0 for a kernel whose arithmetic is not counted, as it mostly moves memory.
    pub gflops: f64,
    /// Its inputs and outputs, each counted once.
    pub gbps: f64,
    /// The larger of the two rates, as a share of the device's [`Peak`]. Caches can take it past 1.
    pub of_peak: f64,
}

/// Steps that ran without the profiler.
#[derive(Clone, Copy)]
pub(super) struct Unprofiled {
    pub steps: usize,
    pub wall: Duration,
    pub host: Duration,
}

impl Peak {
    pub(super) fn measure(gpu: &Gpu) -> Result<Self> {
        let [arithmetic, memory] = peaks(gpu);
        Ok(Self { gflops: arithmetic.measure(gpu)?.gflops, gbps: memory.measure(gpu)?.gbps })
    }
}

impl StageProfile {
    pub(super) fn new(stage: String, free: Option<Unprofiled>, timings: Timings, peak: Peak) -> Self {
        let steps = free.map_or(1.0, |free| free.steps as f64);
        let ms = |time: Duration| 1e3 * time.as_secs_f64() / steps;
        let total = |calls: &[&KernelTime]| {
            let time: Duration = calls.iter().map(|call| call.duration).sum();
            let share = time.div_duration_f64(timings.wall);
            PhaseRow { phase: calls[0].phase, calls: calls.len() as f64 / steps, ms: ms(time), share }
        };
        let row = |calls: Vec<&KernelTime>| {
            let total = total(&calls);
            let rate = |amount: fn(&&KernelTime) -> u64| {
                calls.iter().map(amount).sum::<u64>() as f64 / (1e6 * steps * total.ms).max(1.0)
            };
            let gflops = rate(|call| call.flops);
            let gbps = rate(|call| call.bytes);
            let of_peak = (gflops / peak.gflops).max(gbps / peak.gbps);
            KernelRow { name: calls[0].name.clone(), shape: spelled(&calls[0].shape), total, gflops, gbps, of_peak }
        };
        let mut kernels: Vec<_> = grouped(&timings, |call| (call.phase, &call.name, &call.shape)).map(row).collect();
        kernels.order_by(|a, b| a.total.phase.cmp(&b.total.phase).then(b.total.ms.total_cmp(&a.total.ms)));
        let busy = timings.kernels.iter().map(|call| call.duration).sum();
        let waited = timings.waits.iter().map(|wait| wait.end - wait.start).sum();
        Self {
            stage,
            steps: free.map(|free| free.steps),
            unprofiled_ms: free.map(|free| ms(free.wall)),
            ms: ms(timings.wall),
            overhead: free.map(|free| timings.wall.div_duration_f64(free.wall) - 1.0),
            host_ms: ms(free.map_or(timings.wall.saturating_sub(waited), |free| free.host)),
            idle_ms: ms(timings.wall.saturating_sub(busy)),
            phases: grouped(&timings, |call| call.phase).map(|calls| total(&calls)).collect(),
            kernels,
            timings,
        }
    }
}

fn grouped<'a, K: Ord>(
    timings: &'a Timings,
    key: impl Fn(&'a KernelTime) -> K,
) -> impl Iterator<Item = Vec<&'a KernelTime>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    timings.kernels.iter().for_each(|call| groups.entry(key(call)).or_default().push(call));
    groups.into_values()
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { adapter: AdapterInfo { name, driver, .. }, peak: Peak { gflops, gbps }, .. } = self;
        writeln!(f, "{name}, {driver}: measured peak {gflops:.0} GFLOP/s and {gbps:.1} GB/s")?;
        if self.clock == Clock::Host {
            writeln!(f, "The driver gives no timestamps, so each time includes a round trip from the host")?;
        }
        self.stages.iter().try_for_each(|stage| writeln!(f, "\n{stage}"))?;
        write!(f, "Peak device memory {:.1} MiB", self.peak_bytes as f64 / f64::from(1 << 20))
    }
}

impl fmt::Display for StageProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, ms, host_ms, idle_ms, .. } = self;
        match (self.steps, self.unprofiled_ms, self.overhead) {
            (Some(steps), Some(free), Some(overhead)) => writeln!(
                f,
                "{stage}: {free:.2} ms per step; {ms:.2} ms while profiled ({:+.1}%), the mean of {steps} steps",
                100.0 * overhead
            )?,
            _ => writeln!(f, "{stage} takes no training steps; a whole warm run took {ms:.0} ms")?,
        }
        let host = 100.0 * host_ms / self.unprofiled_ms.unwrap_or(*ms);
        let idle = 100.0 * idle_ms / ms;
        writeln!(f, "Host {host_ms:.2} ms ({host:.1}%), idle gaps {idle_ms:.2} ms ({idle:.1}%)\n")?;
        writeln!(f, "  calls        ms   share  GFLOP/s     GB/s  of peak  {:20} kernel", "shape")?;
        for phase in &self.phases {
            writeln!(f, "{phase}  {}", phase.phase.to_string().to_uppercase())?;
            let own = self.kernels.iter().filter(|row| row.total.phase == phase.phase);
            let (large, small): (Vec<_>, Vec<_>) = own.partition(|row| row.total.share >= LEAST_SHARE);
            for KernelRow { name, shape, total, gflops, gbps, of_peak } in large {
                let gflops = if *gflops > 0.0 { format!("{gflops:.1}") } else { "-".into() };
                writeln!(f, "{total} {gflops:>8} {gbps:8.2} {:7.0}%  {shape:20} {name}", 100.0 * of_peak)?;
            }
            if !small.is_empty() {
                let sum = |value: fn(&PhaseRow) -> f64| small.iter().map(|row| value(&row.total)).sum();
                let calls = sum(|row| row.calls);
                let ms = sum(|row| row.ms);
                let share = sum(|row| row.share);
                writeln!(f, "{}{:50}{} smaller ones", PhaseRow { calls, ms, share, ..*phase }, "", small.len())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for PhaseRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7} {:9.3} {:6.1}%", (100.0 * self.calls).round() / 100.0, self.ms, 100.0 * self.share)
    }
}
