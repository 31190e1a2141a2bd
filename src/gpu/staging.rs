//! Host-visible memory for uploads and read-backs.
//!
//! `Queue::write_buffer` would create a buffer on each call, and would take effect before commands recorded
//! earlier, which may still read a pooled buffer's old contents. Copies from our own staging buffers do neither.

use wgpu::{BufferUsages, MapMode};

use super::{Buffer, Gpu};
use crate::{Error, Result};

const SMALLEST: u64 = 1 << 20;
/// Larger transfers go in pieces, so that staging never holds a second copy of a large model.
const LARGEST: u64 = 1 << 25;

/// The mapped buffer that one submission's uploads pass through.
#[derive(Default)]
pub(super) struct Uploads {
    buffer: Option<wgpu::Buffer>,
    used: u64,
}

impl Uploads {
    pub fn before_submit(&self) {
        if let Some(buffer) = self.buffer.as_ref().filter(|_| self.used > 0) {
            buffer.unmap();
        }
    }

    /// Asks for the mapping back. It arrives when the submission has been waited for.
    pub fn after_submit(&mut self) {
        if let Some(buffer) = self.buffer.as_ref().filter(|_| self.used > 0) {
            buffer.map_async(MapMode::Write, .., |_| {});
        }
        self.used = 0;
    }

    fn with_room_for(&self, size: u64) -> Option<wgpu::Buffer> {
        self.buffer.clone().filter(|buffer| self.used + size <= buffer.size())
    }
}

impl Gpu {
    pub(super) fn write_bytes(&self, target: &Buffer, bytes: &[u8]) -> Result<()> {
        for (index, piece) in bytes.chunks(LARGEST as usize).enumerate() {
            let size = piece.len() as u64;
            let (staging, start) = self.reserve_upload(size)?;
            staging.get_mapped_range_mut(start..start + size).map_err(|e| self.map_failure(e))?.copy_from_slice(piece);
            let offset = target.byte_offset() + index as u64 * LARGEST;
            self.encode(|encoder| encoder.copy_buffer_to_buffer(&staging, start, target.raw(), offset, size));
        }
        Ok(())
    }

    fn reserve_upload(&self, size: u64) -> Result<(wgpu::Buffer, u64)> {
        let size = size.next_multiple_of(wgpu::MAP_ALIGNMENT);
        if self.driver().stream.borrow_mut().uploads().used + size > LARGEST {
            self.submit()?;
        }
        let stream = &self.driver().stream;
        let kept = stream.borrow_mut().uploads().with_room_for(size);
        let buffer = match kept {
            Some(buffer) => buffer,
            None => {
                let capacity = (stream.borrow_mut().uploads().used + size).next_power_of_two().max(SMALLEST);
                let larger = self.create_buffer(capacity, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC, true)?;
                let fresh = Uploads { buffer: Some(larger.clone()), used: 0 };
                // Recorded copies keep the old buffer alive for as long as they need it.
                std::mem::replace(stream.borrow_mut().uploads(), fresh).before_submit();
                larger
            }
        };
        let mut stream = stream.borrow_mut();
        stream.uploads().used += size;
        Ok((buffer, stream.uploads().used - size))
    }

    /// Copies all of `source` to the start of `target`.
    pub(super) fn read_bytes(&self, source: &Buffer, target: &mut [u8]) -> Result<()> {
        for (index, piece) in target[..source.byte_len() as usize].chunks_mut(LARGEST as usize).enumerate() {
            let offset = source.byte_offset() + index as u64 * LARGEST;
            self.read_raw(source.raw(), offset, piece.len() as u64, |bytes| piece.copy_from_slice(bytes))?;
        }
        Ok(())
    }

    pub(super) fn read_raw<T>(
        &self,
        source: &wgpu::Buffer,
        offset: u64,
        size: u64,
        convert: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let kept = self.driver().stream.borrow_mut().downloads.take().filter(|buffer| buffer.size() >= size);
        let staging = match kept {
            Some(buffer) => buffer,
            None => {
                let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
                self.create_buffer(size.next_power_of_two().max(SMALLEST), usage, false)?
            }
        };
        self.encode(|encoder| encoder.copy_buffer_to_buffer(source, offset, &staging, 0, size));
        self.submit()?;
        staging.map_async(MapMode::Read, ..size, |_| {});
        self.wait()?;
        let values = convert(&staging.get_mapped_range(..size).map_err(|e| self.map_failure(e))?);
        staging.unmap();
        self.driver().stream.borrow_mut().downloads = Some(staging);
        Ok(values)
    }

    pub(super) fn map_failure(&self, cause: impl ToString) -> Error {
        self.0.failures.check().err().unwrap_or_else(|| Error::Device(cause.to_string()))
    }
}
