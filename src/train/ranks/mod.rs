//! Synchronous data parallelism. A *rank* is one of the processes, and rank 0 is the *leader*. Every rank holds the
//! whole model, and takes a share of each batch.

mod placement;
#[cfg_attr(feature = "mpi", path = "mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "no_mpi.rs")]
mod world;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::placement::Placement;
use self::world::World;
use crate::data::Share;
use crate::gpu::{AdapterInfo, Buffer};
use crate::notices::warning;
use crate::settings::{DEVICE_CPU_AVX2, METHOD_SUPERVISED};
use crate::{Error, Result};

/// The bit that asks all ranks to stop. It is sent in the same word as the fault flags, which use only the lowest bits.
const STOP: u32 = 1 << 31;

/// The processes that train one model together. The default is this process alone.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<(World, Mutex<RankState>)>>);

#[derive(Default)]
struct RankState {
    wants_stop: bool,
    all_stop: bool,
    has_compared_devices: bool,
    /// When the previous step's gradients were averaged, and the device's count of floating-point operations then.
    last: Option<(Instant, u64)>,
    traffic: Traffic,
}

/// What a rank's steps have cost. The first step of each stage is left out.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// The number of steps.
    pub steps: usize,
    /// Their total time.
    pub seconds: f64,
    /// The part of that time spent on averaging gradients, including copies and waits for slower ranks.
    pub communication_seconds: f64,
    /// The size of one step's gradients.
    pub bytes_per_step: u64,
    /// This rank's floating-point operations in one step.
    pub flops_per_step: u64,
}

/// How many ranks `mpirun` or `srun` has started, according to their environment variables.
fn launched_ranks() -> usize {
    let count = |name| std::env::var(name).ok()?.parse().ok();
    // Without PMIx, the tasks of a Slurm step are separate programs.
    let of_slurm = || std::env::var_os("PMIX_RANK").and(count("SLURM_STEP_NUM_TASKS"));
    count("OMPI_COMM_WORLD_SIZE").or_else(|| count("PMI_SIZE")).or_else(of_slurm).unwrap_or(1)
}

impl Ranks {
    /// Joins the other ranks, if this process was started as one of several; that needs the cargo feature `mpi`. Call
    /// it once. Dropping the last clone waits for the others, so a rank that fails must [`abort`](Self::abort).
    pub fn join() -> Result<Self> {
        if launched_ranks() < 2 { Ok(Self(None)) } else { Ok(Self(Some(Arc::new((World::join()?, Mutex::default()))))) }
    }

    /// This process's place among the ranks.
    pub fn share(&self) -> Share {
        self.world().map_or(Share::WHOLE, World::share)
    }

    /// Whether this is rank 0, which alone prints and writes.
    pub fn is_leader(&self) -> bool {
        self.share().rank == 0
    }

    /// This process's place among the ranks on its machine, for [`GpuOptions::turn`](crate::gpu::GpuOptions::turn).
    pub fn local_rank(&self) -> usize {
        self.world().map_or(0, World::local_rank)
    }

    /// What this rank's steps have cost; `None` if it is the only process.
    pub fn traffic(&self) -> Option<Traffic> {
        self.state().map(|state| state.traffic)
    }

    /// Ends all ranks with this exit status. It does nothing if this is the only process.
    pub fn abort(&self, status: u8) {
        self.world().iter().for_each(|world| world.abort(status));
    }

    fn world(&self) -> Option<&World> {
        self.0.as_deref().map(|(world, _)| world)
    }

    fn state(&self) -> Option<MutexGuard<'_, RankState>> {
        self.0.as_deref().map(|(_, state)| state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn require_one(&self, what: &str) -> Result<()> {
        let remedy = format!("run it as one process, or train a network with {METHOD_SUPERVISED}, fixmatch, cpc or nn");
        self.world().map_or(Ok(()), |_| Err(Error::input(format!("{what} cannot be split over ranks; {remedy}"))))
    }

    /// Refuses a rank whose hashes of the data and the options are not the leader's.
    pub(crate) fn require_same(&self, identity: impl FnOnce() -> [u64; 2]) -> Result<()> {
        match self.world().map(|_| identity()) {
            Some(own) if own != self.leaders(own)? => {
                Err(Error::input("its data or options differ from those of rank 0; give every rank the same files"))
            }
            _ => Ok(()),
        }
    }

    /// Returns the leader's `value` on every rank.
    pub(crate) fn leaders<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<T> {
        if self.0.is_none() {
            return Ok(value);
        }
        let bytes = self.broadcast_bytes(serde_json::to_vec(&value).unwrap_or_default());
        serde_json::from_slice(&bytes).map_err(|_| Error::input("rank 0 is another version of scant; use one on all"))
    }

    pub(super) fn broadcast_bytes(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if let Some(world) = self.world() {
            let mut len = (bytes.len() as u64).to_le_bytes();
            world.broadcast(&mut len);
            bytes.resize(u64::from_le_bytes(len) as usize, 0);
            // MPI counts in 31 bits.
            bytes.chunks_mut(1 << 30).for_each(|chunk| world.broadcast(chunk));
        }
        bytes
    }

    pub(crate) fn wait_for_all(&self) {
        self.world().iter().for_each(|world| world.sum(&mut [0.0]));
    }

    /// Runs `work` on the leader, then on one rank of each other machine, then on the rest. That way a cache is filled
    /// once, and not by all ranks at the same time.
    pub(crate) fn in_turns<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let turn = usize::from(!self.is_leader()) + self.local_rank().min(1);
        (0..turn).for_each(|_| self.wait_for_all());
        let result = work()?;
        (turn..2).for_each(|_| self.wait_for_all());
        Ok(result)
    }

    /// With several ranks, holds back an interruption until the next step, so that all ranks stop at the same one.
    pub(crate) fn defer_stop(&self, outcome: Result<()>) -> Result<()> {
        match (outcome, self.state()) {
            (Err(Error::Interrupted), Some(mut state)) => {
                state.wants_stop = true;
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    /// Fails with [`Error::Interrupted`] if any rank had asked to stop before the last step.
    pub(super) fn agreed_stop(&self) -> Result<()> {
        let stop = self.state().is_some_and(|mut state| std::mem::take(&mut state.all_stop));
        if stop { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Copies the leader's weights to all ranks as a stage begins, since another driver may have computed slightly
    /// different ones. Refuses a rank whose device could not stay in step with the leader's.
    pub(super) fn begin(&self, weights: &[&Buffer]) -> Result<()> {
        let (Some(world), Some(first)) = (self.world(), weights.first()) else { return Ok(()) };
        self.compare_devices(world, first.gpu().info());
        let layout = (first.gpu().view_alignment(), Vec::from_iter(weights.iter().map(|flat| flat.len())));
        if layout != self.leaders(layout.clone())? {
            return Err(Error::input("its device lays out memory unlike that of rank 0; use devices of one make"));
        }
        // Each rank applies the update itself, so different instruction sets would round the weights apart.
        let instructions = first.gpu().info().is_native().then(|| first.gpu().info().driver.clone());
        if let Some((own, leaders)) = instructions.clone().zip(self.leaders(instructions)?)
            && own != leaders
        {
            let remedy = format!("give all ranks a set that they share, like {DEVICE_CPU_AVX2}");
            let problem = format!("it computes with {own} instructions, and rank 0 with {leaders}");
            return Err(Error::input(format!("{problem}; {remedy}")));
        }
        self.state().iter_mut().for_each(|state| state.last = None);
        first.gpu().exchange(weights, |_, values| world.broadcast(bytemuck::cast_slice_mut(values)))
    }

    /// Warns, once, if the ranks' devices are unlike or if ranks share a GPU.
    fn compare_devices(&self, world: &World, device: &AdapterInfo) {
        if self.state().is_some_and(|mut state| std::mem::replace(&mut state.has_compared_devices, true)) {
            return;
        }
        let own = serde_json::to_vec(&Placement::new(world.machine(), device)).unwrap_or_default();
        let all = world.gather(&own).iter().map(|bytes| serde_json::from_slice(bytes).ok()).collect::<Option<Vec<_>>>();
        for warning in placement::warnings(&all.unwrap_or_default()).iter().filter(|_| self.is_leader()) {
            warning!("ranks", warning);
        }
    }

    /// Replaces each of `means` by its mean over the ranks, and sets each flag of `faults` that any rank has set. So
    /// all ranks make the same update, or all skip it.
    pub(super) fn average(&self, faults: &Buffer, means: &[&Buffer]) -> Result<()> {
        let (Some(world), Some(mut state)) = (self.world(), self.state()) else { return Ok(()) };
        let gpu = faults.gpu();
        let mut arrived = Instant::now();
        gpu.exchange(&[&[faults], means].concat(), |index, values| {
            if index > 0 {
                world.sum(values);
                return values.iter_mut().for_each(|value| *value /= world.share().ranks as f32);
            }
            // The fault flags come first. Once they arrive the device has finished the step, and communication begins.
            arrived = Instant::now();
            let flags = world.or(values[0].to_bits() | if std::mem::take(&mut state.wants_stop) { STOP } else { 0 });
            (values[0], state.all_stop) = (f32::from_bits(flags & !STOP), flags & STOP != 0);
        })?;
        let bytes = means.iter().map(|buffer| 4 * buffer.len() as u64).sum();
        state.count_step(arrived.elapsed(), bytes, gpu.counters().flops);
        Ok(())
    }
}

impl RankState {
    fn count_step(&mut self, communication: Duration, bytes: u64, flops: u64) {
        if let Some((since, flops_before)) = self.last.replace((Instant::now(), flops)) {
            self.traffic.steps += 1;
            self.traffic.seconds += since.elapsed().as_secs_f64();
            self.traffic.communication_seconds += communication.as_secs_f64();
            self.traffic.bytes_per_step = bytes;
            self.traffic.flops_per_step = flops - flops_before;
        }
    }
}

impl std::fmt::Debug for Ranks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Ranks").field(&self.share()).finish()
    }
}
