//! The device layer: adapters, pooled buffers, shader assembly, dispatch and timestamps.
//!
//! Work is recorded as it is asked for, and runs when [`Gpu::submit`] is called or a buffer is read.
//! This is the only module that names a wgpu type.

mod adapter;
mod buffer;
mod cache;
mod exchange;
mod failure;
mod launch;
mod pipeline;
mod pool;
mod precision;
mod shader;
mod staging;
mod stream;
mod timing;
mod tuning;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

pub use adapter::{AdapterInfo, adapters};
pub use buffer::Buffer;
pub use launch::Launch;
pub use precision::Precision;
pub use shader::Shader;
pub(crate) use shader::shader;
#[doc(hidden)]
pub use shader::{Translations, Variant};
pub use timing::{Clock, KernelTime, Phase, Timings};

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
    /// An index into [`adapters`], or part of an adapter's name.
    pub device: Option<String>,
    /// Where several adapters suit equally, takes the one with this number, counting around.
    pub turn: usize,
    /// A folder for tile choices, compiled pipelines and pretrained features, which only save time.
    pub cache: Option<PathBuf>,
    /// The lowest precision that [`Gpu::with_precision`] will be given.
    pub precision: Precision,
    /// Times a product's tiles when it first runs, rather than once it has run often.
    pub tune_at_once: bool,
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
    /// Lowers the size of one buffer.
    pub max_buffer_bytes: Option<u64>,
    /// Fills each buffer with NaN before handing it out, to expose reads of stale memory.
    #[doc(hidden)]
    pub poison_buffers: bool,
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
    /// Dispatches recorded.
    pub dispatches: usize,
    /// Their floating-point operations, where kernels count them.
    pub flops: u64,
    /// Copies back to the host.
    pub read_backs: usize,
}

/// An open device. Clones share it.
#[derive(Clone)]
pub struct Gpu(Rc<Context>);

struct Context {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: AdapterInfo,
    options: GpuOptions,
    limits: wgpu::Limits,
    failures: failure::Failures,
    pool: RefCell<pool::Pool>,
    pipelines: RefCell<pipeline::Cache>,
    stream: RefCell<stream::Stream>,
    stopwatch: RefCell<timing::Stopwatch>,
    counters: RefCell<Counters>,
    choices: RefCell<tuning::Choices>,
    precision: Cell<Precision>,
    cache: cache::DiskCache,
    binaries: Option<pipeline::Binaries>,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.binaries.iter().for_each(|binaries| binaries.save(&self.cache));
    }
}

impl Gpu {
    /// Opens the best adapter, or the one that the environment variable `SCANT_DEVICE` names.
    pub fn new() -> Result<Self> {
        Self::open(GpuOptions::default())
    }

    /// Opens an adapter with the given options.
    pub fn open(options: GpuOptions) -> Result<Self> {
        let wanted = options.device.clone().or_else(|| std::env::var("SCANT_DEVICE").ok());
        let (adapter, info) = adapter::choose(wanted.as_deref(), options.turn)?;
        let mut limits = adapter.limits();
        limits.max_compute_workgroups_per_dimension =
            limits.max_compute_workgroups_per_dimension.min(options.max_workgroups.unwrap_or(u32::MAX)).max(1);
        limits.max_storage_buffer_binding_size =
            info.max_buffer_bytes.min(options.max_buffer_bytes.unwrap_or(u64::MAX));
        let welcome = wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SUBGROUP | wgpu::Features::PIPELINE_CACHE;
        let (needed, experimental_features) = precision::needs(options.precision, &info)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES | needed | (adapter.features() & welcome),
            experimental_features,
            required_limits: limits.clone(),
            // The pool already reuses memory, so wgpu need not reserve large blocks.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|cause| Error::Device(format!("cannot open {}: {cause}; choose another --device", info.name)))?;
        let cache = cache::DiskCache::new(options.cache.as_ref(), &info);
        Ok(Self(Rc::new(Context {
            failures: failure::Failures::watch(&device),
            binaries: pipeline::Binaries::open(&device, &adapter, &cache),
            cache,
            choices: RefCell::default(),
            precision: Cell::default(),
            device,
            queue,
            info,
            options,
            limits,
            pool: RefCell::default(),
            pipelines: RefCell::default(),
            stream: RefCell::default(),
            stopwatch: RefCell::default(),
            counters: RefCell::default(),
        })))
    }

    /// The adapter in use.
    pub fn info(&self) -> &AdapterInfo {
        &self.0.info
    }

    /// The tile family in use.
    pub fn family(&self) -> TileFamily {
        let suited = if self.0.info.software { TileFamily::Register } else { TileFamily::Workgroup };
        self.0.options.family.unwrap_or(suited)
    }

    pub(crate) fn cache(&self) -> &cache::DiskCache {
        &self.0.cache
    }

    pub(crate) fn forced_tile(&self) -> Option<usize> {
        self.0.options.tile
    }

    /// The most 32-bit elements that one buffer can hold.
    pub fn max_buffer_len(&self) -> usize {
        (self.0.limits.max_storage_buffer_binding_size / 4) as usize
    }

    /// What the device has done so far.
    pub fn counters(&self) -> Counters {
        *self.0.counters.borrow()
    }

    /// Gives idle pooled buffers back to the driver. Worth calling between jobs of different shapes.
    pub fn trim(&self) {
        self.0.pool.borrow_mut().clear();
        self.0.pipelines.borrow_mut().forget_bind_groups();
    }

    /// Ends the device at once. Later work on it fails with [`Error::DeviceLost`].
    #[doc(hidden)]
    pub fn destroy(&self) {
        self.0.device.destroy();
        self.0.failures.report(Error::DeviceLost("it was destroyed".into()));
    }

    fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages, mapped_at_creation: bool) -> Result<wgpu::Buffer> {
        let buffer =
            self.0.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation });
        self.0.failures.check()?;
        self.0.counters.borrow_mut().buffers += 1;
        Ok(buffer)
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
