//! Covariance matrices between two sets of points, for a batch of members.
//!
//! Differences are taken directly: expanding the square would cancel for points close together and far from the origin.

mod cpu;
pub(super) mod wgsl;

use super::reduce::PendingSum;
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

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
    /// `(1 + s) exp(-s)` with `s = sqrt(3) r`.
    Matern32,
}

impl Correlation {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rbf => "rbf",
            Self::Matern12 => "matern12",
            Self::Matern32 => "matern32",
            Self::Matern52 => "matern52",
        }
    }
}

/// Points `[members, rows, dims]` and `[members, columns, dims]`, and one variance per member.
pub(crate) struct Covariance {
    pub correlation: Correlation,
    pub a: Buffer,
    pub b: Buffer,
    pub variance: Buffer,
    pub rows: usize,
    pub columns: usize,
    pub dims: usize,
}

/// One of the two sets of points.
#[derive(Clone, Copy)]
struct Side<'a> {
    points: &'a Buffer,
    count: usize,
    /// From one of its points to the next, in a matrix of pairs.
    stride: usize,
}

impl Covariance {
    pub fn forward(&self) -> Result<Buffer> {
        within_limit("a covariance's dimensions", self.dims, MAX_LOOP)?;
        let result = self.for_each_member(self.rows.saturating_mul(self.columns))?;
        on_backend!(result.gpu(), forward(self, &result))?;
        Ok(result)
    }

    /// Each pair's slope, for [`Self::point_gradient`], and the gradient of the variances.
    pub fn backward(&self, d_covariance: &Buffer) -> Result<(Buffer, PendingSum)> {
        let slopes = self.for_each_member(self.rows * self.columns)?;
        let (partials, per_member) = on_backend!(slopes.gpu(), backward(self, d_covariance, &slopes))?;
        Ok((slopes, PendingSum::new(&partials, [self.variance.len(), per_member, 1])?))
    }

    /// The gradient of `a`, or else of `b`.
    pub fn point_gradient(&self, slopes: &Buffer, of_a: bool) -> Result<Buffer> {
        let a = Side { points: &self.a, count: self.rows, stride: self.columns };
        let b = Side { points: &self.b, count: self.columns, stride: 1 };
        let (own, other) = if of_a { (a, b) } else { (b, a) };
        on_backend!(slopes.gpu(), point_gradient(self, slopes, own, other))
    }

    fn for_each_member(&self, per_member: usize) -> Result<Buffer> {
        self.a.gpu().alloc(self.variance.len().saturating_mul(per_member))
    }

    /// The same for each of the three.
    fn flops(&self) -> usize {
        3 * self.variance.len() * self.rows * self.columns * self.dims
    }
}
