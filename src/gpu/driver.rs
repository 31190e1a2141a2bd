//! An open wgpu device, with all that the WGSL back end keeps for it.

use std::cell::RefCell;
use std::sync::Arc;

use wgpu::wgc;

use super::cache::DiskCache;
use super::failure::Failures;
use super::receipts::Receipts;
use super::{AdapterInfo, Engine, Gpu, GpuOptions, pipeline, precision, stream, tuning};
use crate::settings::DEVICE;
use crate::{Error, Result};

pub(super) struct Driver {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The same device and queue one layer down, where a lost device is an error rather than a panic.
    pub core_device: Arc<wgc::device::Device>,
    pub core_queue: Arc<wgc::device::queue::Queue>,
    pub limits: wgpu::Limits,
    pub pipelines: RefCell<pipeline::Cache>,
    pub stream: RefCell<stream::Stream>,
    pub choices: RefCell<tuning::Choices>,
    pub binaries: Option<pipeline::Binaries>,
}

impl Driver {
    pub fn open(
        adapter: &wgpu::Adapter,
        info: &AdapterInfo,
        options: &GpuOptions,
        cache: &DiskCache,
        failures: &Failures,
    ) -> Result<Self> {
        let mut limits = adapter.limits();
        limits.max_compute_workgroups_per_dimension =
            limits.max_compute_workgroups_per_dimension.min(options.max_workgroups.unwrap_or(u32::MAX)).max(1);
        limits.max_storage_buffer_binding_size = options.buffer_limit(info);
        let welcome = wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SUBGROUP | wgpu::Features::PIPELINE_CACHE;
        let (needed, experimental_features) = precision::needs(options.precision, info)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES | needed | (adapter.features() & welcome),
            experimental_features,
            required_limits: limits.clone(),
            // The pool already reuses memory, so wgpu need not reserve large blocks.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|cause| Error::Device(format!("cannot open {}: {cause}; choose another {DEVICE}", info.name)))?;
        failures.watch(&device);
        let cores = device.as_core().zip(queue.as_core());
        let (core_device, core_queue) =
            cores.ok_or_else(|| Error::Device(format!("{info} is not a native adapter")))?;
        let binaries = pipeline::Binaries::open(&device, adapter, cache);
        let receipts = Receipts::new(&device, binaries.as_ref().map(|binaries| &binaries.raw))?;
        failures.check()?;
        Ok(Self {
            stream: RefCell::new(stream::Stream::new(&device, receipts)),
            binaries,
            core_device,
            core_queue,
            device,
            queue,
            limits,
            pipelines: RefCell::default(),
            choices: RefCell::default(),
        })
    }
}

impl Gpu {
    /// For code that only the WGSL back end reaches: every way into it has matched on [`Engine`].
    pub(super) fn driver(&self) -> &Driver {
        match &self.0.engine {
            Engine::Wgpu(driver) => driver,
            Engine::Native(_) => unreachable!("the native back end has no driver"),
        }
    }

    /// If memory is short, this submits the recorded work and waits for it.
    pub(super) fn create_buffer(
        &self,
        size: u64,
        usage: wgpu::BufferUsages,
        mapped_at_creation: bool,
    ) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        let buffer = self.allocating(size, || {
            let buffer = self.driver().device.create_buffer(&descriptor);
            self.0.failures.check().map(|()| buffer)
        })?;
        self.0.counters.borrow_mut().buffers += 1;
        Ok(buffer)
    }
}
