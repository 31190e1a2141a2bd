//! Device memory: allocation, views and copies.

use std::rc::Rc;

use bytemuck::Pod;

use super::Gpu;
use super::pool::{Block, size_class};
use crate::{Error, Result};

/// A run of 32-bit elements on the device. Clones share the memory, which returns to the pool with the last one.
#[derive(Clone)]
pub struct Buffer {
    lease: Rc<Lease>,
    offset: usize,
    len: usize,
}

struct Lease {
    gpu: Gpu,
    block: Block,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.gpu.0.counters.borrow_mut().live_bytes -= self.block.raw.size();
        self.gpu.0.pool.borrow_mut().give_back(self.block.clone());
    }
}

impl Gpu {
    /// A buffer of `len` elements with unspecified contents.
    pub fn alloc(&self, len: usize) -> Result<Buffer> {
        let (bytes, limit) = ((len as u64).saturating_mul(4), self.0.limits.max_storage_buffer_binding_size);
        if bytes > limit {
            return Err(Error::Limit { what: "a buffer, in bytes,".into(), needed: bytes, limit });
        }
        let size = size_class(bytes).min(limit.next_multiple_of(4));
        let idle = self.0.pool.borrow_mut().take(size);
        let block = match idle {
            Some(block) => block,
            None => {
                let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
                Block { raw: self.create_buffer(size, usage, false)?, id: self.counters().buffers }
            }
        };
        {
            let mut counters = self.0.counters.borrow_mut();
            counters.live_bytes += size;
            counters.peak_bytes = counters.peak_bytes.max(counters.live_bytes);
        }
        let buffer = Buffer { lease: Rc::new(Lease { gpu: self.clone(), block }), offset: 0, len };
        if self.0.options.poison_buffers {
            buffer.write(&vec![f32::NAN; len])?;
        }
        Ok(buffer)
    }

    /// A buffer of zeros.
    pub fn zeros(&self, len: usize) -> Result<Buffer> {
        let buffer = self.alloc(len)?;
        buffer.clear();
        Ok(buffer)
    }

    /// A buffer that holds `data`, which must fill whole 32-bit elements.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.alloc(size_of_val(data) / 4)?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// Views start at multiples of this many elements.
    pub(crate) fn view_alignment(&self) -> usize {
        (self.0.limits.min_storage_buffer_offset_alignment as usize / 4).max(4)
    }
}

impl Buffer {
    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.lease.gpu
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Replaces the contents, after all work recorded so far.
    pub fn write<T: Pod>(&self, data: &[T]) -> Result<()> {
        if size_of_val(data) != self.len * 4 {
            return Err(Error::shape(
                "write",
                format!("{} bytes into a buffer of {}", size_of_val(data), self.len * 4),
            ));
        }
        self.gpu().write_bytes(self, bytemuck::cast_slice(data))
    }

    /// Runs all work recorded so far, and returns the contents.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.gpu().read_bytes(self, bytemuck::pod_collect_to_vec)
    }

    /// The part of this buffer that starts at `offset`, a multiple of the device's view alignment.
    pub(crate) fn view(&self, offset: usize, len: usize) -> Self {
        assert!(offset + len <= self.len, "a view must lie inside its buffer");
        Self { lease: self.lease.clone(), offset: self.offset + offset, len }
    }

    pub(crate) fn clear(&self) {
        if !self.is_empty() {
            self.gpu().encode(|encoder| encoder.clear_buffer(self.raw(), self.byte_offset(), Some(self.byte_len())));
        }
    }

    /// Copies a buffer of the same length, which must not share this one's memory.
    pub(crate) fn copy_from(&self, source: &Self) {
        assert_eq!(self.len, source.len, "a copy needs equal lengths");
        self.gpu().encode(|encoder| {
            let (from, to) = (source.byte_offset(), self.byte_offset());
            encoder.copy_buffer_to_buffer(source.raw(), from, self.raw(), to, self.byte_len());
        });
    }

    pub(super) fn raw(&self) -> &wgpu::Buffer {
        &self.lease.block.raw
    }

    pub(super) fn byte_offset(&self) -> u64 {
        self.offset as u64 * 4
    }

    pub(super) fn byte_len(&self) -> u64 {
        self.len as u64 * 4
    }

    /// Equal for two buffers exactly when they bind the same memory.
    pub(super) fn identity(&self) -> [usize; 3] {
        [self.lease.block.id, self.offset, self.len]
    }

    /// A binding may not be empty, nor shorter than the vec4 that a shader may declare. Blocks and the gaps
    /// between views have room for that.
    pub(super) fn binding(&self) -> wgpu::BindingResource<'_> {
        let size = wgpu::BufferSize::new(self.byte_len().max(16));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: self.raw(), offset: self.byte_offset(), size })
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish()
    }
}
