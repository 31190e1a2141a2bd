//! Device memory: allocation, views and copies.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

use bytemuck::Pod;

use super::pool::{Block, Memory, size_class};
use super::{Engine, Gpu, HostMemory};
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
        self.gpu.0.counters.borrow_mut().live_bytes -= self.block.bytes;
        self.gpu.0.pool.borrow_mut().give_back(self.block.clone());
    }
}

impl Gpu {
    /// A buffer of `len` elements with unspecified contents.
    pub fn alloc(&self, len: usize) -> Result<Buffer> {
        self.alloc_within(len, self.0.options.buffer_limit(self.info()))
    }

    /// For a native kernel's own layout of a tensor, whose padding may take it past a lowered limit that the tensor
    /// was planned for.
    pub(crate) fn alloc_padded(&self, len: usize) -> Result<Buffer> {
        self.alloc_within(len, self.info().max_buffer_bytes)
    }

    fn alloc_within(&self, len: usize, limit: u64) -> Result<Buffer> {
        let bytes = (len as u64).saturating_mul(4);
        if bytes > limit {
            return Err(Error::Limit { what: "a buffer, in bytes,".into(), needed: bytes, limit });
        }
        let size = size_class(bytes).min(limit.next_multiple_of(4));
        let idle = self.0.pool.borrow_mut().take(size);
        let block = idle.map_or_else(|| self.create_block(size), Ok)?;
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

    fn create_block(&self, bytes: u64) -> Result<Block> {
        self.make_room(bytes)?;
        let memory = match self.0.engine {
            Engine::Wgpu(_) => {
                let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
                Memory::Device(self.create_buffer(bytes, usage, false)?)
            }
            Engine::Native(_) => {
                let memory = self.allocating(bytes, || HostMemory::try_zeroed((bytes / 4) as usize))?;
                self.0.counters.borrow_mut().buffers += 1;
                Memory::Host(Rc::new(RefCell::new(memory)))
            }
        };
        Ok(Block { id: self.counters().buffers, bytes, memory })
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
        match &self.0.engine {
            Engine::Wgpu(driver) => (driver.limits.min_storage_buffer_offset_alignment as usize / 4).max(4),
            Engine::Native(_) => 4,
        }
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
        let bytes = bytemuck::cast_slice(data);
        match self.memory() {
            Memory::Device(_) => self.gpu().write_bytes(self, bytes)?,
            Memory::Host(_) => bytemuck::cast_slice_mut(&mut self.values_mut()).copy_from_slice(bytes),
        }
        Ok(())
    }

    /// Runs all work recorded so far, and returns the contents.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.gpu().0.counters.borrow_mut().read_backs += 1;
        let values = match self.memory() {
            Memory::Device(_) if size_of::<T>() == 0 => Vec::new(),
            Memory::Device(_) => {
                // A large buffer comes back in pieces of bytes, and a value may straddle two of them.
                let mut values = bytemuck::zeroed_vec((4 * self.len).div_ceil(size_of::<T>()));
                self.gpu().read_bytes(self, bytemuck::cast_slice_mut(&mut values))?;
                values
            }
            Memory::Host(_) => bytemuck::pod_collect_to_vec(&self.values()),
        };
        self.gpu().0.failures.check()?;
        Ok(values)
    }

    /// The part of this buffer that starts at `offset`, a multiple of the device's view alignment.
    pub(crate) fn view(&self, offset: usize, len: usize) -> Self {
        assert!(offset + len <= self.len, "a view must lie inside its buffer");
        Self { lease: self.lease.clone(), offset: self.offset + offset, len }
    }

    pub(crate) fn clear(&self) {
        match self.memory() {
            Memory::Device(_) if self.is_empty() => {}
            Memory::Device(raw) => {
                self.gpu().encode(|encoder| encoder.clear_buffer(raw, self.byte_offset(), Some(self.byte_len())));
            }
            Memory::Host(_) => self.values_mut().fill(0.0),
        }
    }

    /// Copies a buffer of the same length, which must not share this one's memory.
    pub(crate) fn copy_from(&self, source: &Self) {
        assert_eq!(self.len, source.len, "a copy needs equal lengths");
        match self.memory() {
            Memory::Device(raw) => self.gpu().encode(|encoder| {
                encoder.copy_buffer_to_buffer(
                    source.raw(),
                    source.byte_offset(),
                    raw,
                    self.byte_offset(),
                    self.byte_len(),
                );
            }),
            Memory::Host(_) => self.values_mut().copy_from_slice(&source.values()),
        }
    }

    /// The elements of a buffer of the native back end.
    pub(super) fn values(&self) -> Ref<'_, [f32]> {
        Ref::map(self.host().borrow(), |memory| &memory[self.offset..][..self.len])
    }

    /// The elements of a buffer of the native back end. No other view of its memory may be in use.
    pub(super) fn values_mut(&self) -> RefMut<'_, [f32]> {
        RefMut::map(self.host().borrow_mut(), |memory| &mut memory[self.offset..][..self.len])
    }

    pub(super) fn shares_memory_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.lease, &other.lease)
    }

    fn memory(&self) -> &Memory {
        &self.lease.block.memory
    }

    fn host(&self) -> &RefCell<HostMemory> {
        match self.memory() {
            Memory::Host(memory) => memory,
            Memory::Device(_) => unreachable!("a native kernel was given an adapter's buffer"),
        }
    }

    pub(super) fn raw(&self) -> &wgpu::Buffer {
        match self.memory() {
            Memory::Device(raw) => raw,
            Memory::Host(_) => unreachable!("an adapter was given a native buffer"),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_straddle_the_pieces_of_a_large_read_come_back_exact() {
        let triples = Vec::from_iter((0..3_000_000).map(|i| [i as f32, 0.5, -1.0]));
        let buffer = Gpu::new().unwrap().upload(&triples).unwrap();
        assert!(matches!(buffer.memory(), Memory::Device(_)) && buffer.byte_len() > 32 << 20);
        assert!(buffer.read::<[f32; 3]>().unwrap() == triples);
        assert_eq!(buffer.view(0, 4).read::<[f32; 3]>().unwrap(), [triples[0], [1.0, 0.0, 0.0]]);
    }
}
