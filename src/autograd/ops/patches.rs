//! Cutting images into patches and windows.

use super::conv::Sliding;
use super::mismatch;
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::kernels::image::{Patches, windows};

impl Tensor {
    /// Cuts NHWC images into `grid` x `grid` half-overlapping patches, ordered by image, column and row:
    /// 28 px give 3 x 3 patches of 14 px. A pixel's gradient is the sum over the patches that hold it.
    pub fn patches(&self, grid: usize) -> Result<Self> {
        let images @ [count, height, width, _] = self.dims("patches")?;
        if grid == 0 || grid > height.min(width) {
            return Err(mismatch("patches", &format!("images with room for a grid of {grid}"), &[self]));
        }
        if grid == 1 {
            return Ok(self.clone());
        }
        element_count("patches", &[count, grid, grid])?;
        let kernel = Patches { images, grid };
        element_count("patches", &kernel.shape())?;
        let result = kernel.forward(&self.buffer)?;
        Self::from_op("patches", [self], result, &kernel.shape(), move |d, _| Ok([Some(kernel.backward(&d)?)]))
    }

    /// Each `size` x `size` window less its mean, over the root of its variance plus `floor`, and padded with zeros
    /// to a multiple of four values: `[images, rows, columns, values]`. No gradient flows through it.
    pub(crate) fn standardised_windows(&self, size: usize, stride: usize, floor: f32) -> Result<Self> {
        let [.., channels] = self.dims::<4>("windows")?;
        let len = size.saturating_mul(size).saturating_mul(channels).min(u32::MAX as usize).next_multiple_of(4);
        let (window, shape) = Sliding { stride, padding: [0; 2] }.over("windows", self, [size; 2], len)?;
        Self::from_buffer(windows(&self.buffer, window, floor)?, &shape)
    }
}
