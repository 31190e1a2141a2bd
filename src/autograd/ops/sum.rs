//! Sums and means. Their gradient is the result's, repeated.

use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::kernels::addition::Placed;
use crate::kernels::elementwise::Binary;
pub(crate) use crate::kernels::reduce::Weighting;
use crate::kernels::reduce::{sum, weighted_sum};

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

    /// The weighted sum of all elements of one or two tensors, as a scalar. It takes one kernel, where a loss would
    /// otherwise end in half a dozen. No gradient flows to the weights.
    pub(crate) fn weighted_sum<const N: usize>(terms: [(&Self, Weighting); N]) -> Result<Self> {
        const { assert!(N == 1 || N == 2) };
        let op = "weighted_sum";
        let inputs = terms.each_ref().map(|&(tensor, _)| tensor);
        let fits = terms.iter().all(|(tensor, weighting)| match weighting {
            Weighting::All(_) => true,
            Weighting::Each(weights) => weights.len() == tensor.len(),
        });
        require(fits, op, "a weight for each element", &inputs)?;
        let result = weighted_sum(&terms.each_ref().map(|(tensor, weighting)| (&tensor.buffer, weighting)))?;
        let saved = terms.map(|(tensor, weighting)| (tensor.len(), weighting));
        Self::from_op_with_addends(op, inputs, result, &[], move |d, wanted| {
            let mut addends = [const { None }; N];
            for ((addend, (len, weighting)), wanted) in addends.iter_mut().zip(saved).zip(wanted) {
                *addend = when(wanted, || match weighting {
                    Weighting::All(scale) => Ok(Placed::repeated(d.clone(), [1, len, 1], scale).into()),
                    Weighting::Each(weights) => {
                        Binary::Multiply.broadcast((&weights, &[len]), (&d, &[1]), &[len], 1.0).map(Addend::from)
                    }
                })?;
            }
            Ok(addends)
        })
    }

    fn scaled_sum(&self, op: &'static str, axis: usize, scale: f32) -> Result<Self> {
        let sizes = self.around(op, axis)?;
        let shape = [&self.shape[..axis], &self.shape[axis + 1..]].concat();
        Self::from_op_with_addends(op, [self], sum(&self.buffer, sizes, scale)?, &shape, move |d, _| {
            Ok([Some(Placed::repeated(d, sizes, scale).into())])
        })
    }
}
