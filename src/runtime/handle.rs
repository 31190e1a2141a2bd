//! The thread that owns the devices, and handing work to it.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::demand::Demand;
use super::devices::Devices;
use super::verdict::usual_cache;
use crate::gpu::{AdapterInfo, Gpu, GpuOptions};
use crate::model::{Model, Predictor};
use crate::notices::{FrontEnd, front_end_of_thread, set_front_end_of_thread};
use crate::{Error, Result};

/// The stack size of Linux's main thread. Shader compilers recurse deeply.
const STACK_BYTES: usize = 8 << 20;

type Task<'a> = Box<dyn FnOnce(&mut Devices) + Send + 'a>;

/// Devices that any thread can use. Calls take turns, and each returns when its work is done.
///
/// Unless a device is named, each job gets the one that suits its size: the CPU for small tables, terms and small
/// predictions, and a GPU for networks, transformers and large Gaussian processes. A GPU must first agree with the CPU
/// in a short check. If it does not, or fails later, the job runs on the CPU.
pub struct Runtime {
    /// Each task comes with a sender that is dropped when the task is over.
    tasks: Sender<(Task<'static>, Sender<()>)>,
    /// One of these threads owns the device, and the others help it. With rayon's global pool in their place, a program
    /// that calls the runtime from all threads of that pool would leave none free to help, and wait forever.
    pool: ThreadPool,
    /// Its sender is dropped once the device has been closed.
    closed: Mutex<Receiver<()>>,
    /// Describes the device that was named, or else the native back end.
    usual: AdapterInfo,
    for_large_jobs: OnceLock<AdapterInfo>,
}

impl Runtime {
    /// Opens the device that `options` name. If they name none, no driver is loaded before a job needs it.
    ///
    /// If they name no cache folder, it is the one in `SCANT_CACHE`, or else `scant` in the user's cache folder. An
    /// empty `SCANT_CACHE` turns the cache off.
    pub fn open(mut options: GpuOptions) -> Result<Self> {
        options.cache = options.cache.or_else(usual_cache);
        let (tasks, queue) = channel::<(Task, Sender<()>)>();
        let pool = ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, NonZero::get));
        let pool = pool.stack_size(STACK_BYTES).panic_handler(drop).build();
        let pool = pool.map_err(|cause| Error::DeviceLost(cause.to_string()))?;
        let (announce, opened) = channel();
        let (until_closed, closed) = channel();
        let front_end = front_end_of_thread();
        pool.spawn(move || {
            let _until_closed = until_closed;
            set_front_end_of_thread(front_end);
            let devices = Devices::open(options);
            set_front_end_of_thread(None);
            drop(announce.send(devices.as_ref().map(|it| it.usual().info().clone()).map_err(Error::clone)));
            let Ok(mut devices) = devices else { return };
            queue.into_iter().for_each(|(task, _until_over)| task(&mut devices));
        });
        let usual = opened.recv().map_err(|_| thread_has_ended())??;
        Ok(Self { tasks, pool, closed: closed.into(), usual, for_large_jobs: OnceLock::new() })
    }

    /// The device that was named, or else the one that large jobs get.
    pub fn device(&self) -> &AdapterInfo {
        let chosen = || self.call(|devices| Ok(devices.choose(&Demand::any()).info().clone()));
        let remember = || chosen().ok().map(|it| self.for_large_jobs.get_or_init(|| it));
        self.for_large_jobs.get().or_else(remember).unwrap_or(&self.usual)
    }

    /// Runs `work` on the [`device`](Self::device) and its thread, for what has no method here. The work itself cannot
    /// call the runtime.
    pub fn with_gpu<T: Send>(&self, work: impl FnOnce(&Gpu) -> Result<T> + Send) -> Result<T> {
        self.with_device(&Demand::any(), work)
    }

    /// Runs work that needs no device on the runtime's threads.
    #[doc(hidden)]
    pub fn on_its_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.call(|_| work())
    }

    /// For work that cannot be restarted. If the device fails, its error is returned.
    pub(crate) fn with_device<T: Send>(
        &self,
        demand: &Demand,
        work: impl FnOnce(&Gpu) -> Result<T> + Send,
    ) -> Result<T> {
        self.call(|devices| work(&devices.begin(demand)))
    }

    /// Asks about the device that a job would get, and runs nothing on it.
    pub(crate) fn ask<T: Send>(&self, demand: &Demand, question: impl FnOnce(&Gpu) -> T + Send) -> Result<T> {
        self.call(|devices| Ok(question(&devices.choose(demand))))
    }

    /// For work that can be restarted: in smaller pieces if the device runs out of memory, and on the CPU if it fails.
    pub(crate) fn run<T: Send>(&self, demand: &Demand, mut work: impl FnMut(&Gpu) -> Result<T> + Send) -> Result<T> {
        self.call(|devices| devices.run(demand, |_, gpu| gpu.in_smaller_pieces_if_need_be(|| work(gpu))))
    }

    /// Runs `work` with a predictor, on the device that suits this number of `examples`. The model is moved to the
    /// device once, and stays there while the caller holds it.
    pub(crate) fn with_gpu_and_predictor<T: Send>(
        &self,
        model: &Arc<Model>,
        examples: usize,
        work: impl FnOnce(&Gpu, Predictor) -> Result<T> + Send,
    ) -> Result<T> {
        let demand = &Demand::of_predicting(model, examples);
        self.call(|devices| {
            let (gpu, predictor) =
                devices.run(demand, |devices, gpu| Ok((gpu.clone(), devices.predictor(gpu, model)?)))?;
            work(&gpu, predictor)
        })
    }

    /// Like [`Self::run`], with a predictor. `examples` is the total number to predict.
    pub(super) fn run_predictor<T: Send>(
        &self,
        model: &Arc<Model>,
        examples: usize,
        work: impl Fn(&Predictor) -> Result<T> + Sync,
    ) -> Result<T> {
        let demand = &Demand::of_predicting(model, examples);
        let attempt = |devices: &mut Devices, gpu: &Gpu| {
            let predictor = devices.predictor(gpu, model)?;
            gpu.in_smaller_pieces_if_need_be(|| work(&predictor))
        };
        self.call(|devices| devices.run(demand, attempt))
    }

    /// A panic in `work` goes on in the caller's thread, and leaves the runtime usable.
    fn call<T: Send>(&self, work: impl FnOnce(&mut Devices) -> Result<T> + Send) -> Result<T> {
        if self.pool.current_thread_index().is_some() {
            return Err(Error::input("work that a runtime is running cannot call that runtime: it would wait forever"));
        }
        let mut outcome = None;
        let front_end = front_end_of_thread();
        let task: Task = Box::new(|devices| {
            devices.forget_dropped_models();
            // Any thread of the pool may raise a notice, so each gets the caller's front end.
            let lend =
                |lent: Option<Arc<dyn FrontEnd>>| drop(rayon::broadcast(|_| set_front_end_of_thread(lent.clone())));
            front_end.iter().for_each(|front_end| lend(Some(front_end.clone())));
            outcome = Some(catch_unwind(AssertUnwindSafe(|| work(devices))));
            front_end.iter().for_each(|_| lend(None));
        });
        // SAFETY: only the lifetime changes. The task borrows from this call and its caller, and this call does not
        // return before `until_over` is dropped. That happens only after the task has been run or dropped.
        let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
        let (until_over, over) = channel();
        drop(self.tasks.send((task, until_over)));
        _ = over.recv();
        outcome.ok_or_else(thread_has_ended)?.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Runtime {
    /// Waits for the thread to close the device, which writes its caches.
    fn drop(&mut self) {
        self.tasks = channel().0;
        drop(self.closed.get_mut().map(|closed| closed.recv()));
    }
}

fn thread_has_ended() -> Error {
    Error::DeviceLost("its thread has ended".into())
}

/// Limits the threads that read files. The first limit that is set holds for the rest of the process.
pub(crate) fn limit_threads(threads: Option<NonZero<usize>>) {
    if let Some(threads) = threads {
        drop(ThreadPoolBuilder::new().num_threads(threads.get()).build_global());
    }
}
