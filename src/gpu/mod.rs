//! The device layer: wgpu's adapters and the native CPU back end, with pooled buffers, dispatch and timing.
//!
//! On an adapter, work is recorded as it is asked for, and runs when [`Gpu::submit`] is called or a buffer is read.
//! On the native back end it runs at once. This is the only module that names a wgpu type.

mod adapter;
mod budget;
mod buffer;
mod cache;
mod capacity;
mod cpu;
mod driver;
mod exchange;
mod failure;
mod inaccuracy;
mod launch;
mod memory;
mod missing_driver;
mod name;
mod pipeline;
mod pool;
mod precision;
mod receipts;
mod shader;
mod staging;
mod stream;
mod timing;
mod tuning;

use std::cell::{Cell, RefCell};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;

pub use adapter::AdapterInfo;
pub(crate) use adapter::best_real_gpu;
#[doc(hidden)]
pub use adapter::devices;
pub(crate) use budget::{Budget, LEAST_MEMORY_BYTES};
pub use buffer::Buffer;
pub(crate) use cache::DiskCache;
#[doc(hidden)]
pub use cpu::native_devices;
pub(crate) use cpu::{Cpu, HostMemory, Instructions};
pub use launch::Launch;
pub(crate) use missing_driver::missing_driver;
pub use precision::Precision;
pub(crate) use receipts::RECEIPT;
pub use shader::Shader;
#[doc(hidden)]
pub use shader::Variant;
pub(crate) use shader::shader;
pub(crate) use timing::{Clock, KernelTime, Phase, Timings};

use self::adapter::{Choice, Chosen};
use crate::{Error, Result};

/// Which tile shapes the kernels use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TileFamily {
    /// Threads share tiles through workgroup memory. Fastest on GPUs.
    Workgroup,
    /// Each thread works alone, in registers. Fastest on software drivers, where barriers are dear.
    Register,
}

/// How to open a device. The default takes the best adapter as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// An index into [`devices`], part of an adapter's name, or `cpu` for the native back end.
    pub device: Option<String>,
    /// Where no device is named and there is no real GPU, takes the native back end rather than a software driver.
    pub prefer_native: bool,
    /// Has a [`Runtime`](crate::runtime::Runtime) treat the best device as if it had been named.
    #[doc(hidden)]
    pub is_device_fixed: bool,
    /// The threads of the native back end; by default, one for each core. Results do not depend on it.
    pub threads: Option<NonZero<usize>>,
    /// Where several adapters suit equally, takes the one with this number, counting around.
    pub turn: usize,
    /// A folder for tile choices, compiled pipelines and pretrained features, which only save time.
    pub cache: Option<PathBuf>,
    /// The lowest precision that [`Gpu::with_precision`] will be given.
    pub precision: Precision,
    /// Times a product's tiles when it first runs, rather than once it has run often.
    pub tune_at_once: bool,
    /// Suits a server, which gets a few examples at a time. They are padded to a power of two and not to a full chunk,
    /// which may change how sums round, and their features stay out of the cache.
    #[doc(hidden)]
    pub serves_requests: bool,
    /// Overrides the family that suits the adapter.
    pub family: Option<TileFamily>,
    /// Gives every product the family's tile with this index, or its last, instead of the best one.
    #[doc(hidden)]
    pub tile: Option<usize>,
    /// Keeps bounds checks and loop bounding in the built-in shaders.
    #[doc(hidden)]
    pub checked_shaders: bool,
    /// Lowers the number of workgroups in one dispatch.
    #[doc(hidden)]
    pub max_workgroups: Option<u32>,
    /// Shares even the smallest native kernel among the threads.
    #[doc(hidden)]
    pub always_share: bool,
    /// Lowers the size of one buffer. The native back end's padded copies may exceed it.
    pub max_buffer_bytes: Option<u64>,
    /// The most bytes that all buffers may take together. Recipes plan for it, and an allocation past it fails. It can
    /// change a model, as it bounds the size of batches and of exact Gaussian processes.
    pub max_memory_bytes: Option<u64>,
    /// Fills each buffer with NaN before handing it out, to expose reads of stale memory.
    #[doc(hidden)]
    pub poison_buffers: bool,
    /// Adds this share, from -1 to 1, of the error that WGSL allows to each of its inexact built-in functions.
    #[doc(hidden)]
    pub built_in_error: f32,
}

impl GpuOptions {
    /// The device that these options or the environment name.
    pub(crate) fn named_device(&self) -> Option<String> {
        let from_environment =
            || ["SCANT_DEVICE", "WGPU_ADAPTER_NAME"].into_iter().find_map(|name| std::env::var(name).ok());
        self.device.clone().or_else(from_environment).map(|name| name.trim().to_owned()).filter(|name| !name.is_empty())
    }

    fn buffer_limit(&self, info: &AdapterInfo) -> u64 {
        info.max_buffer_bytes.min(self.max_buffer_bytes.unwrap_or(u64::MAX))
    }
}

/// What a device has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Buffers created, staging buffers included.
    pub buffers: usize,
    /// Bytes in buffers that are in use now.
    pub live_bytes: u64,
    /// The most that `live_bytes` has been.
    pub peak_bytes: u64,
    /// Pipelines compiled.
    pub pipelines: usize,
    /// Bind groups created.
    pub bind_groups: usize,
    /// Dispatches recorded, or native kernels run.
    pub dispatches: usize,
    /// Their floating-point operations, where kernels count them.
    pub flops: u64,
    /// Copies back to the host.
    pub read_backs: usize,
}

/// An open device: a wgpu adapter, or the native back end. Clones share it.
#[derive(Clone)]
pub struct Gpu(Rc<Context>);

struct Context {
    engine: Engine,
    info: AdapterInfo,
    options: GpuOptions,
    failures: failure::Failures,
    pool: RefCell<pool::BufferPool>,
    shortage: Cell<memory::Shortage>,
    stopwatch: RefCell<timing::Stopwatch>,
    counters: RefCell<Counters>,
    precision: Cell<Precision>,
    cache: cache::DiskCache,
}

enum Engine {
    Wgpu(Box<driver::Driver>),
    Native(Cpu),
}

impl Engine {
    /// The wgpu device and its state, on a back end that has them.
    fn driver(&self) -> Option<&driver::Driver> {
        match self {
            Self::Wgpu(driver) => Some(driver),
            Self::Native(_) => None,
        }
    }
}

/// Which of its two implementations a kernel must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Wgsl,
    Native,
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(driver) = self.engine.driver() {
            driver.binaries.iter().for_each(|binaries| binaries.save(&self.cache));
        }
    }
}

impl Gpu {
    /// Opens a real GPU, or else the native back end. The environment variable `SCANT_DEVICE` can name another. To have
    /// the GPU checked first, and used only for the jobs that it speeds up, use a [`Runtime`](crate::runtime::Runtime).
    pub fn best() -> Result<Self> {
        Self::open(GpuOptions { prefer_native: true, ..Default::default() })
    }

    /// Like [`Self::best`], but takes even a software driver before the native back end, so that
    /// [`Self::launch`] can run your own WGSL wherever that is possible.
    pub fn new() -> Result<Self> {
        Self::open(GpuOptions::default())
    }

    /// Opens a device with the given options.
    pub fn open(options: GpuOptions) -> Result<Self> {
        Self::open_chosen(adapter::choose(&options)?, options)
    }

    fn open_chosen(Chosen { choice, info }: Chosen, options: GpuOptions) -> Result<Self> {
        let cache = cache::DiskCache::new(options.cache.as_ref(), &info);
        let failures = failure::Failures::default();
        let engine = match choice {
            Choice::Adapter(adapter) => {
                Engine::Wgpu(Box::new(driver::Driver::open(&adapter, &info, &options, &cache, &failures)?))
            }
            Choice::Native(instructions) => {
                precision::check(options.precision, &info)?;
                Engine::Native(Cpu::new(instructions, &options))
            }
        };
        Ok(Self(Rc::new(Context {
            engine,
            info,
            options,
            failures,
            cache,
            pool: RefCell::default(),
            shortage: Cell::default(),
            stopwatch: RefCell::default(),
            counters: RefCell::default(),
            precision: Cell::default(),
        })))
    }

    pub(crate) fn backend(&self) -> Backend {
        match self.0.engine {
            Engine::Wgpu(_) => Backend::Wgsl,
            Engine::Native(_) => Backend::Native,
        }
    }

    /// The device in use.
    pub fn info(&self) -> &AdapterInfo {
        &self.0.info
    }

    /// The tile family of the WGSL kernels.
    pub fn family(&self) -> TileFamily {
        let suited = if self.0.info.software { TileFamily::Register } else { TileFamily::Workgroup };
        self.0.options.family.unwrap_or(suited)
    }

    pub(crate) fn serves_requests(&self) -> bool {
        self.0.options.serves_requests
    }

    pub(crate) fn cache(&self) -> &cache::DiskCache {
        &self.0.cache
    }

    pub(crate) fn forced_tile(&self) -> Option<usize> {
        self.0.options.tile
    }

    /// The most 32-bit elements that one buffer can hold.
    pub fn max_buffer_len(&self) -> usize {
        (self.0.options.buffer_limit(&self.0.info) / 4) as usize
    }

    /// What the device has done so far.
    pub fn counters(&self) -> Counters {
        *self.0.counters.borrow()
    }

    /// Gives idle pooled buffers back to the driver. Worth calling between jobs of different shapes.
    pub fn trim(&self) {
        self.0.pool.borrow_mut().clear();
        if let Some(driver) = self.0.engine.driver() {
            driver.pipelines.borrow_mut().forget_bind_groups();
        }
    }

    /// Ends the device at once. Later work on it fails with [`Error::DeviceLost`].
    #[doc(hidden)]
    pub fn destroy(&self) {
        if let Some(driver) = self.0.engine.driver() {
            driver.device.destroy();
        }
        self.0.failures.report(Error::DeviceLost("it was destroyed".into()));
    }

    fn count_dispatch(&self, flops: u64) {
        let mut counters = self.0.counters.borrow_mut();
        counters.dispatches += 1;
        counters.flops += flops;
    }
}

#[cfg(test)]
impl Gpu {
    pub(crate) fn for_wgsl_tests() -> Self {
        let gpu = Self::new().unwrap();
        assert_eq!(gpu.backend(), Backend::Wgsl, "this test needs an adapter; `make test` installs one");
        gpu
    }

    pub(crate) fn for_native_tests() -> Self {
        Self::open(GpuOptions { device: Some("cpu".into()), ..Default::default() }).unwrap()
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Gpu").field(&self.0.info.name).finish()
    }
}
