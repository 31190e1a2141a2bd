//! Proof that submitted work ran.
//!
//! Metal lets the system end a command buffer early, and wgpu then reports it as done. Pooled buffers would pass their
//! old, finite numbers off as results. So the device keeps a count, in three steps:
//!
//! - A *signature* is a dispatch at the end of a pass. It sets the count to the carried count plus one.
//! - A *carry* copies the count to where the next signature reads it.
//! - A *report* copies the count to the host, at the end of a submission.
//!
//! If any of these is skipped, the host reads less than the signatures that it recorded.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::BufferUsages;

use super::stream::SLOTS;
use super::{Shader, shader};
use crate::{Error, Result};

pub(crate) static RECEIPT: Shader = shader!("stream/receipt");

const COUNT_BYTES: u64 = size_of::<u32>() as u64;

pub(super) struct Receipts {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    count: wgpu::Buffer,
    carried: wgpu::Buffer,
    /// The signatures that have been recorded.
    signed: u32,
    /// How many of those are in submissions that wgpu accepted.
    accepted: u32,
    reports: [Report; SLOTS],
}

struct Report {
    buffer: wgpu::Buffer,
    expected: u32,
    has_arrived: Arc<AtomicBool>,
}

impl Receipts {
    pub fn new(device: &wgpu::Device, cache: Option<&wgpu::PipelineCache>) -> Result<Self> {
        let create = |usage| {
            let descriptor =
                wgpu::BufferDescriptor { label: None, size: COUNT_BYTES, usage, mapped_at_creation: false };
            device.create_buffer(&descriptor)
        };
        let carried = create(BufferUsages::STORAGE | BufferUsages::COPY_DST);
        let count = create(BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let reports = std::array::from_fn(|_| Report {
            buffer: create(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            expected: 0,
            has_arrived: Arc::default(),
        });

        let label = Some(RECEIPT.name());
        let source = wgpu::ShaderSource::Naga(Cow::Owned(RECEIPT.variant(0).module()?.0));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache,
        });
        let entries = [(0, &carried), (1, &count)]
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let layout = &pipeline.get_bind_group_layout(0);
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries: &entries });
        Ok(Self { pipeline, bind_group, count, carried, signed: 0, accepted: 0, reports })
    }

    pub fn sign(&mut self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.signed = self.signed.wrapping_add(1);
    }

    pub fn carry(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.count, 0, &self.carried, 0, COUNT_BYTES);
    }

    pub fn report(&self, encoder: &mut wgpu::CommandEncoder, slot: usize) {
        encoder.copy_buffer_to_buffer(&self.count, 0, &self.reports[slot].buffer, 0, COUNT_BYTES);
    }

    /// Asks for the report of a submission that has just been made. It arrives when that has been waited for.
    pub fn await_report(&mut self, slot: usize) {
        let report = &mut self.reports[slot];
        (report.expected, self.accepted) = (self.signed, self.signed);
        let has_arrived = report.has_arrived.clone();
        report.buffer.map_async(wgpu::MapMode::Read, .., move |_| has_arrived.store(true, Ordering::Release));
    }

    /// Forgets the signatures of a submission that wgpu rejected, and has given an error for.
    pub fn forget_rejected(&mut self) {
        self.signed = self.accepted;
    }

    /// Reads the reports that have arrived.
    pub fn check(&mut self) -> Result<()> {
        for report in self.reports.iter().filter(|report| report.has_arrived.swap(false, Ordering::Acquire)) {
            let count = report.buffer.get_mapped_range(..).map(|bytes| bytemuck::pod_read_unaligned::<u32>(&bytes));
            let count = count.map_err(|cause| Error::DeviceLost(cause.to_string()))?;
            report.buffer.unmap();
            if count != report.expected {
                return Err(Error::DeviceLost("the system ended some of its work early".into()));
            }
        }
        Ok(())
    }
}
