//! The few collectives that training needs, from the system's MPI. A failure in one ends the job, by MPI's default.

use std::sync::{Mutex, PoisonError};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use crate::data::Share;
use crate::{Error, Result};

pub(super) struct World {
    /// Threads take turns, as `Threading::Serialized` requires.
    universe: Mutex<Universe>,
    share: Share,
    local_rank: usize,
    machine: usize,
}

impl World {
    pub fn join() -> Result<Self> {
        let started = mpi::initialize_with_threading(Threading::Serialized);
        let (universe, _) = started.ok_or_else(|| Error::input("MPI was started before; call Ranks::join once"))?;
        let world = universe.world();
        let share = Share { rank: world.rank() as usize, ranks: world.size() as usize };
        if share.ranks == 1 {
            let remedy = "build scant with the MPI whose mpirun starts it, or have srun use PMIx";
            return Err(Error::input(format!("this process is one of several, but MPI sees no other; {remedy}")));
        }
        let neighbours = world.split_shared(world.rank());
        let mut machine = share.rank;
        neighbours.process_at_rank(0).broadcast_into(&mut machine);
        let local_rank = neighbours.rank() as usize;
        Ok(Self { universe: Mutex::new(universe), share, local_rank, machine })
    }

    pub fn share(&self) -> Share {
        self.share
    }

    pub fn local_rank(&self) -> usize {
        self.local_rank
    }

    /// The lowest rank on this machine, which identifies the machine.
    pub fn machine(&self) -> usize {
        self.machine
    }

    /// Every rank's `own`, in the order of the ranks.
    pub fn gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
        let mut lens = vec![0usize; self.share.ranks];
        self.with(|world| world.all_gather_into(&own.len(), &mut lens[..]));
        let longest = lens.iter().copied().fold(1, usize::max);
        let mut padded = own.to_vec();
        let mut all = vec![0u8; longest * lens.len()];
        padded.resize(longest, 0);
        self.with(|world| world.all_gather_into(&padded[..], &mut all[..]));
        all.chunks(longest).zip(lens).map(|(bytes, len)| bytes[..len].to_vec()).collect()
    }

    /// Sums over all ranks, in place. The MPI standard has every rank get the same bits.
    pub fn sum(&self, values: &mut [f32]) {
        let own = values.to_vec();
        self.with(|world| world.all_reduce_into(&own[..], values, SystemOperation::sum()));
    }

    pub fn or(&self, own: u32) -> u32 {
        let mut all = 0;
        self.with(|world| world.all_reduce_into(&own, &mut all, SystemOperation::bitwise_or()));
        all
    }

    pub fn broadcast(&self, bytes: &mut [u8]) {
        self.with(|world| world.process_at_rank(0).broadcast_into(bytes));
    }

    pub fn abort(&self, status: u8) {
        self.with(|world| world.abort(status.into()));
    }

    fn with(&self, call: impl FnOnce(SimpleCommunicator)) {
        call(self.universe.lock().unwrap_or_else(PoisonError::into_inner).world());
    }
}

impl Drop for World {
    /// Aborts the job on a panic. An orderly end would deadlock, as the other ranks are waiting for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abort(101);
        }
    }
}
