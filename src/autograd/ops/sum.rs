//! Sums and means. Their gradient is the result's, repeated.

use super::require;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::addition::Placed;
use crate::kernels::reduce::sum;

impl Tensor {
    /// The sum of all elements, as a scalar; 0 if there are none.
    pub fn sum(&self) -> Result<Self> {
        self.reshape(&[self.len()])?.sum_axis(0)
    }

    /// The mean of all elements, as a scalar.
    pub fn mean(&self) -> Result<Self> {
        self.reshape(&[self.len()])?.mean_axis(0)
    }

    /// The sum along `axis`, which is removed.
    pub fn sum_axis(&self, axis: usize) -> Result<Self> {
        self.scaled_sum("sum", axis, 1.0)
    }

    /// The mean along `axis`, which is removed.
    pub fn mean_axis(&self, axis: usize) -> Result<Self> {
        let [_, len, _] = self.around("mean", axis)?;
        require(len > 0, "mean", "an axis that is not empty", &[self])?;
        self.scaled_sum("mean", axis, 1.0 / len as f32)
    }

    fn scaled_sum(&self, op: &'static str, axis: usize, scale: f32) -> Result<Self> {
        let sizes = self.around(op, axis)?;
        let shape = [&self.shape[..axis], &self.shape[axis + 1..]].concat();
        Self::from_op_with_addends(op, [self], sum(&self.buffer, sizes, scale)?, &shape, move |d, _| {
            Ok([Some(Placed::repeated(d, sizes, scale).into())])
        })
    }
}
