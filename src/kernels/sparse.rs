//! Products of a sparse matrix and a dense one.

use super::{MAX_LOOP, WIDTHS, pack_width};
use crate::Result;
use crate::data::{Entry, SparseRows};
use crate::gpu::{Buffer, Gpu, Shader, TileFamily, shader};

pub(super) static PRODUCT: Shader = shader!("sparse/product", width: WIDTHS, span: ["4", "1"]);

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
        let (mut starts, mut joiner) = (vec![0], SparseRows::new(0));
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
        let (gpu, (width, width_name)) = (dense.gpu(), pack_width(&[len]));
        // Loads are dear on a software driver; a GPU wants neighbouring threads to read neighbouring values.
        let is_shared = gpu.family() == TileFamily::Register && (len / width).is_multiple_of(4);
        let (span, span_name) = if is_shared { (4, "4") } else { (1, "1") };
        let result = gpu.alloc((self.starts.len() - 1).saturating_mul(len))?;
        gpu.launch(&PRODUCT)
            .option("width", width_name)
            .option("span", span_name)
            .buffer("starts", &self.starts)
            .buffer("entries", &self.entries)
            .buffer("dense", dense)
            .buffer("result", &result)
            .size("len", len / width)
            .flops(self.entries.len() * len)
            .threads(result.len() / width / span)?;
        self.joiner.as_ref().map_or(Ok(result.clone()), |joiner| joiner.times(&result, len))
    }
}
