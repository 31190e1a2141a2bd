//! Staying within the device's memory. When it runs short, idle blocks are freed and the allocation is tried again; if
//! that fails too, the work can start again in smaller pieces.

use super::Gpu;
use crate::notices::warning;
use crate::settings::MEMORY;
use crate::{Error, Result};

/// Idle blocks are freed once the pool holds this many times the most that was ever in use, and [`SPARE_BYTES`] more.
/// Steps that repeat stay far below that, and shapes that never repeat cannot fill the memory.
const HELD_PER_PEAK: u64 = 3;
const SPARE_BYTES: u64 = 256 << 20;

/// Each time that work starts again, it plans for a quarter of the memory that it planned for before.
const RETRIES: usize = 3;
const SHRINKING: u64 = 4;

/// What running out of memory has shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Shortage {
    /// The bytes that would have been in use after the last allocation that failed.
    needed: Option<u64>,
    /// The bytes to plan for from now on.
    plan_for: Option<u64>,
}

impl Gpu {
    /// The bytes of memory to plan for, if anything bounds them.
    pub(super) fn planned_memory(&self) -> Option<u64> {
        let bounds = [self.0.options.max_memory_bytes, self.info().memory_bytes, self.0.shortage.get().plan_for];
        bounds.into_iter().flatten().min()
    }

    /// Frees the idle blocks if a new one of `bytes` would not fit beside them. Fails if it would pass the user's limit
    /// even then.
    pub(super) fn make_room(&self, bytes: u64) -> Result<()> {
        let counters = self.counters();
        let limit = self.0.options.max_memory_bytes.unwrap_or(u64::MAX);
        let needed = counters.live_bytes + bytes;
        if needed > limit {
            self.note_shortage(bytes);
            return Err(Error::Limit { what: format!("the work, in bytes of {MEMORY},"), needed, limit });
        }
        // The desktop and other programs need some of a GPU's memory too.
        let of_device = self.info().memory_bytes.map_or(u64::MAX, |bytes| bytes / 4 * 3);
        let ceiling = limit.min(of_device).min(HELD_PER_PEAK * counters.peak_bytes.max(needed) + SPARE_BYTES);
        let idle = self.0.pool.borrow().idle_bytes();
        if idle > 0 && needed + idle > ceiling { self.free_idle() } else { Ok(()) }
    }

    /// Calls `create`, which allocates `bytes`. If the device is out of memory, frees all that it can and calls it again.
    pub(super) fn allocating<T>(&self, bytes: u64, create: impl Fn() -> Result<T>) -> Result<T> {
        match create() {
            Err(Error::OutOfMemory) => self.free_idle()?,
            outcome => return outcome,
        }
        create().inspect_err(|_| self.note_shortage(bytes))
    }

    /// A driver frees a block only once the work that used it has ended.
    fn free_idle(&self) -> Result<()> {
        self.trim();
        self.wait()
    }

    fn note_shortage(&self, bytes: u64) {
        self.0.shortage.set(Shortage { needed: Some(self.counters().live_bytes + bytes), ..self.0.shortage.get() });
    }

    /// Runs `work`, and runs it again with a smaller [`Budget`](super::Budget) if it runs out of memory. The budget
    /// that succeeds stays, so that later work does not fail first in the same way.
    pub(crate) fn in_smaller_pieces_if_need_be<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let before = Shortage { needed: None, ..self.0.shortage.get() };
        self.0.shortage.set(before);
        let mut outcome = work();
        for _ in 0..RETRIES {
            let (Err(Error::OutOfMemory | Error::Limit { .. }), Some(needed)) =
                (&outcome, self.0.shortage.get().needed)
            else {
                break;
            };
            let budget = self.budget();
            let plan_for = needed.min(budget.memory_bytes() / SHRINKING);
            self.0.shortage.set(Shortage { needed: None, plan_for: Some(plan_for) });
            if self.budget() == budget {
                break;
            }
            warning!(
                "out_of_memory",
                format!(
                    "the device ran out of memory, so the work starts again in smaller pieces, as with {}",
                    MEMORY.with(format!("{}M", self.budget().memory_bytes() >> 20))
                )
            );
            outcome = work();
        }
        if outcome.is_err() {
            self.0.shortage.set(before);
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::GpuOptions;

    const MIB: usize = 1 << 20;

    fn limited_to(mebibytes: u64) -> [Gpu; 2] {
        let gpus = ["0", "cpu"].map(|device| {
            let (device, max_memory_bytes) = (Some(device.into()), Some(mebibytes << 20));
            Gpu::open(GpuOptions { device, max_memory_bytes, ..Default::default() }).unwrap()
        });
        assert!(!gpus[0].info().is_native(), "this test needs an adapter; `make test` installs one");
        gpus
    }

    fn held_bytes(gpu: &Gpu) -> u64 {
        gpu.counters().live_bytes + gpu.0.pool.borrow().idle_bytes()
    }

    #[test]
    fn idle_blocks_make_way_and_only_what_is_in_use_can_pass_the_limit() -> Result<()> {
        for gpu in limited_to(16) {
            let kept = gpu.upload(&[7f32])?;
            for mebibytes in [8, 4, 6, 12, 2, 14] {
                gpu.zeros(mebibytes * MIB / 4)?;
                assert!(held_bytes(&gpu) <= 16 << 20);
            }
            let _half = gpu.alloc(8 * MIB / 4)?;
            let error = gpu.alloc(8 * MIB / 4).unwrap_err();
            assert!(matches!(error, Error::Limit { needed: 16_777_472, limit: 16_777_216, .. }), "{error}");
            assert_eq!(kept.read::<f32>()?, [7.0]);
        }
        Ok(())
    }

    #[test]
    fn shapes_that_never_repeat_do_not_pile_up_without_a_limit() -> Result<()> {
        let gpu = Gpu::for_native_tests();
        for mebibytes in 1..=256 {
            gpu.alloc(mebibytes * MIB / 4)?;
        }
        // One block of every size would come to 1.6 GiB.
        assert!(held_bytes(&gpu) <= 1 << 30, "{}", held_bytes(&gpu));
        Ok(())
    }

    #[test]
    fn work_starts_again_in_smaller_pieces_and_a_hopeless_one_leaves_the_budget_as_it_was() {
        for gpu in limited_to(256) {
            let (first, mut attempts) = (gpu.budget(), 0);
            let hopeless = gpu.in_smaller_pieces_if_need_be(|| {
                gpu.alloc(100 * MIB / 4).and_then(|a| Ok([a, gpu.alloc(100 * MIB / 4)?, gpu.alloc(100 * MIB / 4)?]))
            });
            assert!(matches!(hopeless, Err(Error::Limit { .. })) && gpu.budget() == first);

            let pieces = gpu.in_smaller_pieces_if_need_be(|| {
                attempts += 1;
                (0..40).map(|_| gpu.alloc(gpu.budget().buffer_len)).collect::<Result<Vec<_>>>()
            });
            assert_eq!((attempts, pieces.unwrap()[0].len()), (2, first.buffer_len / 4));
            assert_eq!(gpu.budget().buffer_len, first.buffer_len / 4);

            let other = gpu.in_smaller_pieces_if_need_be(|| {
                attempts += 1;
                gpu.alloc(usize::MAX)
            });
            assert!(other.is_err() && attempts == 3, "only a lack of memory is worth another attempt");
        }
    }
}
