//! The thread that owns a device, and handing work to it.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, Weak};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::gpu::{AdapterInfo, Gpu, GpuOptions};
use crate::model::{Model, OnDevice, Predictor};
use crate::{Error, Result};

/// The stack size of Linux's main thread. Shader compilers recurse deeply.
const STACK_BYTES: usize = 8 << 20;

type Task<'a> = Box<dyn FnOnce(&mut Device) + Send + 'a>;

/// What only the runtime's thread touches.
struct Device {
    gpu: Gpu,
    /// The device's copy of each model that has been used, for as long as the caller holds that model.
    models: Vec<(Weak<Model>, Rc<OnDevice>)>,
}

/// A device that any thread can use. Calls take turns, and each returns when its work is done.
pub struct Runtime {
    /// Each task comes with a sender that is dropped when the task is over.
    tasks: Sender<(Task<'static>, Sender<()>)>,
    /// One of these threads owns the device, and the others help it. With rayon's global pool in their place, a program
    /// that calls the runtime from all threads of that pool would leave none free to help, and wait forever.
    pool: ThreadPool,
    /// Its sender is dropped once the device has been closed.
    closed: Mutex<Receiver<()>>,
    device: AdapterInfo,
}

impl Runtime {
    /// Opens the device that `options` name, or else a real GPU, or else the native back end.
    ///
    /// If they name no cache folder, it is the one in `SCANT_CACHE`, or else `scant` in the user's cache folder. An
    /// empty `SCANT_CACHE` turns the cache off.
    pub fn open(mut options: GpuOptions) -> Result<Self> {
        options.cache = options.cache.or_else(|| match std::env::var_os("SCANT_CACHE") {
            Some(folder) => (!folder.is_empty()).then(|| folder.into()),
            None => dirs::cache_dir().map(|folder| folder.join("scant")),
        });
        let (tasks, queue) = channel::<(Task, Sender<()>)>();
        let pool = ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, NonZero::get));
        let pool = pool.stack_size(STACK_BYTES).panic_handler(drop).build();
        let pool = pool.map_err(|cause| Error::DeviceLost(cause.to_string()))?;
        let ((announce, opened), (until_closed, closed)) = (channel(), channel());
        pool.spawn(move || {
            let _until_closed = until_closed;
            let gpu = Gpu::open(GpuOptions { prefer_native: true, ..options });
            drop(announce.send(gpu.clone().map(|gpu| gpu.info().clone())));
            let Ok(mut device) = gpu.map(|gpu| Device { gpu, models: Vec::new() }) else { return };
            queue.into_iter().for_each(|(task, _until_over)| task(&mut device));
        });
        let device = opened.recv().map_err(|_| thread_has_ended())??;
        log::info!("running on {device}");
        Ok(Self { tasks, pool, closed: closed.into(), device })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &AdapterInfo {
        &self.device
    }

    /// Runs `work` on the device's thread, for what has no method here, such as [`suggest`](crate::recipes::suggest).
    /// The work itself cannot call the runtime.
    pub fn with_gpu<T: Send>(&self, work: impl FnOnce(&Gpu) -> Result<T> + Send) -> Result<T> {
        self.call(|device| work(&device.gpu))
    }

    /// Like [`Self::with_gpu`], for work that can start again in smaller pieces if the device runs out of memory.
    pub(crate) fn with_gpu_retrying<T: Send>(&self, mut work: impl FnMut(&Gpu) -> Result<T> + Send) -> Result<T> {
        self.with_gpu(|gpu| gpu.in_smaller_pieces_if_need_be(|| work(gpu)))
    }

    /// Like [`Self::with_gpu`], with a predictor. The model is moved to the device once, and stays there while the
    /// caller holds it.
    pub fn with_predictor<T: Send>(
        &self,
        model: &Arc<Model>,
        work: impl FnOnce(Predictor) -> Result<T> + Send,
    ) -> Result<T> {
        self.with_gpu_and_predictor(model, |_, predictor| work(predictor))
    }

    pub(super) fn with_gpu_and_predictor<T: Send>(
        &self,
        model: &Arc<Model>,
        work: impl FnOnce(&Gpu, Predictor) -> Result<T> + Send,
    ) -> Result<T> {
        self.call(|Device { gpu, models }| {
            if let Some((_, on_device)) = models.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(model)) {
                return work(gpu, Predictor { model, on_device: on_device.clone() });
            }
            let predictor = model.predictor(gpu)?;
            models.push((Arc::downgrade(model), predictor.on_device.clone()));
            work(gpu, predictor)
        })
    }

    /// A panic in `work` goes on in the caller's thread, and leaves the runtime usable.
    fn call<T: Send>(&self, work: impl FnOnce(&mut Device) -> Result<T> + Send) -> Result<T> {
        if self.pool.current_thread_index().is_some() {
            return Err(Error::input("work that a runtime is running cannot call that runtime: it would wait forever"));
        }
        let mut outcome = None;
        let task: Task = Box::new(|device| {
            device.models.retain(|(model, _)| model.strong_count() > 0);
            outcome = Some(catch_unwind(AssertUnwindSafe(|| work(device))));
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
