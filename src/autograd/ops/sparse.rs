//! A constant sparse matrix times a tensor. For `Y = S X`: `dX = S' dY`.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::data::{Entry, SparseRows};
use crate::kernels::sparse::Sparse;

impl Tensor {
    /// Row `id` of this `[words, width]` table for each id, and zeros for `None`. The gradient of a row is summed
    /// in the order of the ids, so it has the same bits every time.
    pub fn embedding(&self, ids: &[Option<u32>]) -> Result<Self> {
        let mut rows = SparseRows::new(self.dims::<2>("embedding")?[0]);
        ids.iter().for_each(|id| rows.push(id.map(|column| Entry { column, value: 1.0 })));
        self.mixed("embedding", &rows)
    }

    /// `sparse` times this matrix: each row of the result is a weighted sum of this one's rows.
    pub fn weighted_rows(&self, sparse: &SparseRows) -> Result<Self> {
        self.mixed("weighted_rows", sparse)
    }

    fn mixed(&self, op: &'static str, sparse: &SparseRows) -> Result<Self> {
        let [rows, len] = self.dims(op)?;
        require(rows == sparse.columns() && len > 0, op, &format!("{} rows of values", sparse.columns()), &[self])?;
        let shape = [sparse.len(), len];
        let room = sparse.len();
        element_count(op, &shape)?;
        let result = Sparse::upload(self.gpu(), sparse, room)?.times(&self.buffer, len)?;
        let transposed = if self.is_tracked() { sparse.transposed() } else { SparseRows::new(0) };
        Self::from_op(op, [self], result, &shape, move |d, _| {
            Ok([Some(Sparse::upload(d.gpu(), &transposed, room)?.times(&d, len)?)])
        })
    }
}
