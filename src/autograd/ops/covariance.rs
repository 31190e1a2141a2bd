//! Stationary covariance functions.

use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::autograd::tensor::element_count;
pub use crate::kernels::covariance::Correlation;
use crate::kernels::covariance::Covariance;

impl Tensor {
    /// The covariances `[members, n, m]` between points `[members, n, dims]` and `[members, m, dims]`, with one
    /// variance per member. The length is 1: scale the points first, by one length or by one per dimension.
    pub fn covariance(&self, other: &Self, variance: &Self, correlation: Correlation) -> Result<Self> {
        let op = "covariance";
        let inputs = [self, other, variance];
        let [members, rows, dims] = self.dims(op)?;
        let [_, columns, _] = other.dims(op)?;
        let fits = other.shape == [members, columns, dims] && variance.len() == members;
        require(fits, op, "points of equal members and dimensions, and a variance per member", &inputs)?;
        let shape = [members, rows, columns];
        element_count(op, &shape)?;

        let [a, b, variance] = inputs.map(|tensor| tensor.buffer.clone());
        let covariance = Covariance { correlation, a, b, variance, rows, columns, dims };
        Self::from_op_with_addends(op, inputs, covariance.forward()?, &shape, move |d, wanted| {
            let (slopes, d_variance) = covariance.backward(&d)?;
            Ok([
                when(wanted[0], || covariance.point_gradient(&slopes, true))?.map(Addend::from),
                when(wanted[1], || covariance.point_gradient(&slopes, false))?.map(Addend::from),
                Some(d_variance.into()),
            ])
        })
    }
}
