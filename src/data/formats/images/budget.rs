//! Bounds the memory that threads hold at once.

use std::sync::{Condvar, Mutex, PoisonError};

pub struct Budget {
    total: u64,
    free: Mutex<u64>,
    freed: Condvar,
}

/// Bytes that go back to the budget when this is dropped.
pub struct Share<'a>(&'a Budget, u64);

impl Budget {
    pub fn new(total: u64) -> Self {
        Self { total, free: Mutex::new(total), freed: Condvar::new() }
    }

    /// Waits until `bytes` are free. A job larger than the whole budget runs alone.
    pub fn take(&self, bytes: u64) -> Share<'_> {
        let bytes = bytes.min(self.total);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(free, |free| *free < bytes).unwrap_or_else(PoisonError::into_inner) -= bytes;
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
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

    use super::Budget;

    #[test]
    fn jobs_together_stay_within_the_budget_and_a_larger_one_runs_alone() {
        let (budget, held) = (&Budget::new(10), &AtomicU64::new(0));
        thread::scope(|scope| {
            for bytes in [4, 4, 25, 4, 6, 6] {
                scope.spawn(move || {
                    let _share = budget.take(bytes);
                    let others = held.fetch_add(bytes, SeqCst);
                    assert!(others == 0 || others + bytes <= 10, "{bytes} beside {others}");
                    thread::sleep(Duration::from_millis(5));
                    held.fetch_sub(bytes, SeqCst);
                });
            }
        });
    }
}
