//! The threads that share a large kernel.
//!
//! A kernel lasts some tens of microseconds, which is about what it takes to wake a thread. A general pool puts the
//! caller to sleep while others work, and so pays that twice. Here the caller works too, helpers stay awake for a
//! moment after each kernel, and nobody waits for a helper that has not started a job.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a helper looks for more work before it sleeps: longer than the gaps within a training step.
const PATIENCE: Duration = Duration::from_micros(500);

/// The caller watches for the last job to end for as long as its own jobs took, and this much more, before it sleeps.
/// A helper that takes longer has probably lost its core to another thread, and can then have the caller's.
const CALLERS_PATIENCE: Duration = Duration::from_micros(100);

type Work<'a> = dyn Fn(usize) + Sync + 'a;

pub(super) struct Team {
    threads: usize,
    board: Arc<Board>,
    /// Started by the first large kernel, so that a short command never pays for them.
    helpers: OnceLock<Vec<Thread>>,
    busy: AtomicBool,
}

/// Where the caller posts work for the helpers.
#[derive(Default)]
struct Board {
    batch: Mutex<Option<Arc<Batch>>>,
    posts: AtomicUsize,
    closed: AtomicBool,
}

/// The jobs of one kernel.
struct Batch {
    /// Valid only until `unfinished` is zero.
    work: ErasedWork,
    /// A run of jobs for each thread. A thread that keeps to its own finds the last kernel's results in its cache.
    queues: Vec<Queue>,
    unfinished: AtomicUsize,
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Each has a cache line to itself.
#[repr(align(64))]
struct Queue {
    next: AtomicUsize,
    end: usize,
}

struct ErasedWork(*const Work<'static>);

// SAFETY: it stands for a shared reference to a closure that is `Sync`, and such a reference is `Send`.
unsafe impl Send for ErasedWork {}
// SAFETY: such a reference is also `Sync`.
unsafe impl Sync for ErasedWork {}

impl Team {
    /// `threads` counts the caller.
    pub fn new(threads: usize) -> Self {
        Self { threads, board: Arc::default(), helpers: OnceLock::new(), busy: AtomicBool::new(false) }
    }

    /// Inside a job this is 1, as the other threads have jobs of their own.
    pub fn free_threads(&self) -> usize {
        if self.busy.load(Ordering::Relaxed) { 1 } else { self.threads }
    }

    /// Calls `work` with each index below `count`, and returns when every call has.
    pub fn run(&self, count: usize, work: &Work) {
        if count <= 1 || self.busy.swap(true, Ordering::Acquire) {
            return (0..count).for_each(work);
        }
        let helpers = self.helpers.get_or_init(|| self.start_helpers());
        let threads = count.min(helpers.len() + 1);
        let first_of = |thread: usize| thread * count / threads;
        let queue = |thread| Queue { next: AtomicUsize::new(first_of(thread)), end: first_of(thread + 1) };
        // SAFETY: only the lifetime changes. `Batch::work_through` says why the pointer is not used after it ends.
        let work = ErasedWork(unsafe { std::mem::transmute::<*const Work, *const Work<'static>>(work) });
        let queues = (0..threads).map(queue).collect();
        let unfinished = AtomicUsize::new(count);
        let batch = Arc::new(Batch { work, queues, unfinished, caller: thread::current(), panic: Mutex::default() });

        *lock(&self.board.batch) = Some(batch.clone());
        self.board.posts.fetch_add(1, Ordering::Release);
        helpers[..threads - 1].iter().for_each(Thread::unpark);
        let since = Instant::now();
        batch.work_through(0);
        batch.wait(since.elapsed() + CALLERS_PATIENCE);
        self.busy.store(false, Ordering::Release);
        let panic = lock(&batch.panic).take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// If the system refuses a thread, the others do its jobs.
    fn start_helpers(&self) -> Vec<Thread> {
        let start = |number| {
            let board = self.board.clone();
            thread::Builder::new().name(format!("scant-{number}")).spawn(move || board.help(number)).ok()
        };
        (1..self.threads).map_while(start).map(|handle| handle.thread().clone()).collect()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.board.closed.store(true, Ordering::Release);
        self.helpers.get().into_iter().flatten().for_each(Thread::unpark);
    }
}

impl Board {
    fn help(&self, number: usize) {
        let mut posts_seen = 0;
        let mut idle_since = Instant::now();
        while !self.closed.load(Ordering::Acquire) {
            let posts = self.posts.load(Ordering::Acquire);
            if posts != posts_seen {
                posts_seen = posts;
                let batch = lock(&self.batch).clone();
                if let Some(batch) = batch.filter(|batch| number < batch.queues.len()) {
                    batch.work_through(number);
                    idle_since = Instant::now();
                }
            } else if idle_since.elapsed() < PATIENCE {
                // Another thread gets the core, if one wants it. Otherwise this returns within a microsecond.
                thread::yield_now();
            } else {
                thread::park();
                idle_since = Instant::now();
            }
        }
    }
}

impl Batch {
    /// Does the jobs of this thread's queue, and then those that the others have not started.
    fn work_through(&self, own: usize) {
        for queue in self.queues[own..].iter().chain(&self.queues[..own]) {
            let take = || Some(queue.next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < queue.end);
            while let Some(index) = take() {
                // SAFETY: this job still counts in `unfinished`, so `Team::run` has not returned, and its borrow of
                // the closure lasts. It cannot unwind meanwhile, as the panics of jobs are caught here.
                let work = unsafe { &*self.work.0 };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(index))) {
                    lock(&self.panic).get_or_insert(panic);
                }
                if self.unfinished.fetch_sub(1, Ordering::Release) == 1 && own != 0 {
                    self.caller.unpark();
                }
            }
        }
    }

    fn wait(&self, patience: Duration) {
        let since = Instant::now();
        while self.unfinished.load(Ordering::Acquire) > 0 {
            if since.elapsed() < patience { std::hint::spin_loop() } else { thread::park() }
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_runs_once_even_when_jobs_start_jobs() {
        for threads in [1, 2, 5] {
            let team = Team::new(threads);
            for count in (0..200).map(|round| round % 23) {
                let calls = Vec::from_iter((0..3 * count).map(|_| AtomicUsize::new(0)));
                team.run(count, &|outer| {
                    team.run(3, &|inner| _ = calls[3 * outer + inner].fetch_add(1, Ordering::Relaxed));
                });
                assert!(calls.into_iter().all(|calls| calls.into_inner() == 1));
            }
        }
    }

    #[test]
    fn a_panic_in_a_job_reaches_the_caller_and_the_team_goes_on() {
        let team = Team::new(3);
        assert!(catch_unwind(AssertUnwindSafe(|| team.run(8, &|index| assert_ne!(index, 7)))).is_err());
        assert_eq!(team.free_threads(), 3);
    }
}
