//! Stationary covariance functions.

use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::kernels::covariance::Covariance;

/// How correlation falls with the distance `r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correlation {
    /// `exp(-r^2 / 2)`.
    Rbf,
    /// `exp(-r)`.
    Matern12,
    /// `(1 + s + s^2 / 3) exp(-s)` with `s = sqrt(5) r`.
    Matern52,
}

impl Tensor {
    /// The covariances `[members, n, m]` between points `[members, n, dims]` and `[members, m, dims]`, with one
    /// variance per member. The length is 1: scale the points first, by one length or by one per dimension.
    pub fn covariance(&self, other: &Self, variance: &Self, correlation: Correlation) -> Result<Self> {
        let (op, inputs) = ("covariance", [self, other, variance]);
        let ([members, rows, dims], [_, columns, _]) = (self.dims(op)?, other.dims(op)?);
        let fits = other.shape == [members, columns, dims] && variance.len() == members;
        require(fits, op, "points of equal members and dimensions, and a variance per member", &inputs)?;
        let shape = [members, rows, columns];
        element_count(op, &shape)?;

        let kernel = match correlation {
            Correlation::Rbf => "rbf",
            Correlation::Matern12 => "matern12",
            Correlation::Matern52 => "matern52",
        };
        let [a, b, variance] = inputs.map(|tensor| tensor.buffer.clone());
        let covariance = Covariance { kernel, a, b, variance, rows, columns, dims };
        Self::from_op(op, inputs, covariance.forward()?, &shape, move |d, wanted| {
            let (slopes, d_variance) = covariance.backward(&d)?;
            Ok([
                when(wanted[0], || covariance.point_gradient(&slopes, true))?,
                when(wanted[1], || covariance.point_gradient(&slopes, false))?,
                Some(d_variance),
            ])
        })
    }
}
