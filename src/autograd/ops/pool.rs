//! Pooling over square windows of NHWC images.

use super::conv::Sliding;
use crate::Result;
use crate::autograd::Tensor;
use crate::kernels::image::Pool;

impl Tensor {
    /// Each window's maximum. Its gradient goes to the first pixel that reaches it.
    pub fn max_pool(&self, size: usize, sliding: Sliding) -> Result<Self> {
        self.pool("max_pool", size, sliding, true)
    }

    /// Each window's mean, in which padding counts as zero.
    pub fn mean_pool(&self, size: usize, sliding: Sliding) -> Result<Self> {
        self.pool("mean_pool", size, sliding, false)
    }

    fn pool(&self, op: &'static str, size: usize, sliding: Sliding, max: bool) -> Result<Self> {
        let [.., channels] = self.dims::<4>(op)?;
        let (window, shape) = sliding.over(op, self, [size, size], channels)?;
        let (pool, result) = Pool::forward(&self.buffer, window, max)?;
        Self::from_op(op, [self], result, &shape, move |d, _| Ok([Some(pool.backward(&d)?)]))
    }
}
