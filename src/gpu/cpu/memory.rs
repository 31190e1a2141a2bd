//! The memory behind the native back end's buffers.

use std::ops::{Deref, DerefMut};

use crate::{Error, Result};

const CACHE_LINE_BYTES: usize = 64;

/// Floats that start on a cache line. A vector that straddles two lines takes twice as long to load.
#[derive(Default)]
pub(crate) struct HostMemory {
    values: Vec<f32>,
    start: usize,
}

impl HostMemory {
    const SLACK: usize = CACHE_LINE_BYTES / size_of::<f32>();

    /// At least `len` zeros, or an error if the system refuses that much.
    pub fn try_zeroed(len: usize) -> Result<Self> {
        bytemuck::try_zeroed_vec(len + Self::SLACK).map(Self::aligned).map_err(|()| Error::OutOfMemory)
    }

    /// The first `len` values, for working space. What they hold is unspecified.
    pub fn reserve(&mut self, len: usize) -> &mut [f32] {
        if self.len() < len {
            *self = Self::aligned(vec![0.0; len + Self::SLACK]);
        }
        &mut self[..len]
    }

    fn aligned(values: Vec<f32>) -> Self {
        Self { start: values.as_ptr().align_offset(CACHE_LINE_BYTES).min(Self::SLACK), values }
    }
}

impl Deref for HostMemory {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[self.start..]
    }
}

impl DerefMut for HostMemory {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..]
    }
}
