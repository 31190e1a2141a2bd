//! Limits the memory that the threads that decode images hold at once.

use std::sync::{Condvar, Mutex, PoisonError};

/// A number of bytes that threads reserve before they allocate.
pub struct MemoryBudget {
    total: u64,
    free: Mutex<u64>,
    freed: Condvar,
}

/// Bytes that go back to the budget when this is dropped.
pub struct Reservation<'a>(&'a MemoryBudget, u64);

impl MemoryBudget {
    pub fn new(total: u64) -> Self {
        Self { total, free: Mutex::new(total), freed: Condvar::new() }
    }

    /// Waits until `bytes` are free. A job larger than the whole budget runs alone.
    pub fn take(&self, bytes: u64) -> Reservation<'_> {
        let bytes = bytes.min(self.total);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(free, |free| *free < bytes).unwrap_or_else(PoisonError::into_inner) -= bytes;
        Reservation(self, bytes)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    use std::thread;
    use std::time::Duration;

    use super::MemoryBudget;

    #[test]
    fn jobs_together_stay_within_the_budget_and_a_larger_one_runs_alone() {
        let (budget, held) = (&MemoryBudget::new(10), &AtomicU64::new(0));
        thread::scope(|scope| {
            for bytes in [4, 4, 25, 4, 6, 6] {
                scope.spawn(move || {
                    let _reservation = budget.take(bytes);
                    let others = held.fetch_add(bytes, SeqCst);
                    assert!(others == 0 || others + bytes <= 10, "{bytes} beside {others}");
                    thread::sleep(Duration::from_millis(5));
                    held.fetch_sub(bytes, SeqCst);
                });
            }
        });
    }
}
