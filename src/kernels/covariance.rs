//! Covariance matrices between two sets of points, for a batch of members.

use super::reduce::{RUN, combine};
use super::{DIRECTIONS, MAX_LOOP, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static COVARIANCE: Shader =
    shader!("gp/covariance", kernel: ["rbf", "matern12", "matern52"], direction: DIRECTIONS);
pub(super) static POINT_GRADIENT: Shader = shader!("gp/point_gradient");

/// Points `[members, rows, dims]` and `[members, columns, dims]`, and one variance per member.
pub(crate) struct Covariance {
    pub kernel: &'static str,
    pub a: Buffer,
    pub b: Buffer,
    pub variance: Buffer,
    pub rows: usize,
    pub columns: usize,
    pub dims: usize,
}

impl Covariance {
    pub fn forward(&self) -> Result<Buffer> {
        within_limit("a covariance's dimensions", self.dims, MAX_LOOP)?;
        let result = self.for_each_member(self.rows.saturating_mul(self.columns))?;
        self.launch("forward", &result).threads(self.variance.len() * self.blocks())?;
        Ok(result)
    }

    /// Each pair's slope, for [`Self::point_gradient`], and the gradient of the variances.
    pub fn backward(&self, d_covariance: &Buffer) -> Result<(Buffer, Buffer)> {
        let (slopes, partials) =
            (self.for_each_member(self.rows * self.columns)?, self.for_each_member(self.blocks())?);
        let launch = self.launch("backward", &slopes).buffer("d_covariance", d_covariance);
        launch.buffer("d_variance", &partials).threads(partials.len())?;
        Ok((slopes, combine(partials, [self.variance.len(), self.blocks(), 1])?))
    }

    /// The gradient of `a`, or else of `b`.
    pub fn point_gradient(&self, slopes: &Buffer, of_a: bool) -> Result<Buffer> {
        let sides = [(&self.a, self.rows, self.columns), (&self.b, self.columns, 1)];
        let [(points, count, stride), (others, other_count, other_stride)] =
            if of_a { sides } else { [sides[1], sides[0]] };
        let chunks = other_count.div_ceil(8 * RUN).max(1);
        let partials = self.for_each_member(chunks * count * self.dims)?;
        (slopes.gpu().launch(&POINT_GRADIENT))
            .buffer("slopes", slopes)
            .buffer("points", points)
            .buffer("others", others)
            .buffer("result", &partials)
            .size("count", count)
            .size("other_count", other_count)
            .size("dims", self.dims)
            .size("chunks", chunks)
            .size("stride", stride)
            .size("other_stride", other_stride)
            .flops(3 * slopes.len() * self.dims)
            .threads(partials.len())?;
        combine(partials, [self.variance.len(), chunks, count * self.dims])
    }

    fn blocks(&self) -> usize {
        self.rows.div_ceil(4) * self.columns.div_ceil(4)
    }

    fn for_each_member(&self, per_member: usize) -> Result<Buffer> {
        self.a.gpu().alloc(self.variance.len().saturating_mul(per_member))
    }

    fn launch<'a>(&'a self, direction: &'a str, result: &'a Buffer) -> Launch<'a> {
        (self.a.gpu().launch(&COVARIANCE))
            .option("kernel", self.kernel)
            .option("direction", direction)
            .buffer("a", &self.a)
            .buffer("b", &self.b)
            .buffer("variance", &self.variance)
            .buffer("result", result)
            .size("rows", self.rows)
            .size("columns", self.columns)
            .size("dims", self.dims)
            .flops(3 * result.len() * self.dims)
    }
}
