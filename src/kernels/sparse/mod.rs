//! Products of a sparse matrix and a dense one.

mod cpu;
pub(super) mod wgsl;

use super::{MAX_LOOP, on_backend};
use crate::Result;
use crate::data::{Entry, SparseRows};
use crate::gpu::{Buffer, Gpu};

/// A sparse matrix on the device.
#[derive(Clone)]
pub(crate) struct Sparse {
    starts: Buffer,
    entries: Buffer,
    /// Where rows were too long for one thread and were cut, the matrix that adds their pieces up.
    joiner: Option<Box<Sparse>>,
}

impl Sparse {
    /// Leaves `room` for entries, so that batches with more or fewer of them reuse one buffer.
    pub fn upload(gpu: &Gpu, matrix: &SparseRows, room: usize) -> Result<Self> {
        let mut starts = vec![0];
        let mut joiner = SparseRows::new(0);
        for row in matrix.rows() {
            let first = starts.len() - 1;
            for piece in 0..row.len().div_ceil(MAX_LOOP).max(1) {
                starts.push(starts[first] + row.len().min((piece + 1) * MAX_LOOP) as u32);
            }
            joiner.push((first..starts.len() - 1).map(|piece| Entry { column: piece as u32, value: 1.0 }));
        }
        let entries = gpu.alloc(2 * matrix.entries().len().max(room).max(1))?;
        entries.view(0, 2 * matrix.entries().len()).write(matrix.entries())?;
        let joiner = (starts.len() - 1 > matrix.len()).then(|| Self::upload(gpu, &joiner, 0).map(Box::new));
        Ok(Self { starts: gpu.upload(&starts)?, entries, joiner: joiner.transpose()? })
    }

    /// `dense` has rows of `len` values, one for each column of this matrix.
    pub fn times(&self, dense: &Buffer, len: usize) -> Result<Buffer> {
        let result = dense.gpu().alloc((self.starts.len() - 1).saturating_mul(len))?;
        on_backend!(dense.gpu(), times(self, dense, len, &result))?;
        self.joiner.as_ref().map_or(Ok(result.clone()), |joiner| joiner.times(&result, len))
    }
}
