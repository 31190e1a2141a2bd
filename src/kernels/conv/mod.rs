//! 2-D convolution and both its gradients, as implicit matrix products.

mod cpu;
pub(super) mod wgsl;

use std::ops::Range;

use super::gemm::Epilogue;
use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// A window that slides over NHWC images. Pairs are (y, x).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub images: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    pub kernel: [usize; 2],
    pub stride: usize,
    pub padding: [usize; 2],
}

/// One place of a window, as the pixel of the output that it gives.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub image: usize,
    pub y: usize,
    pub x: usize,
}

impl Window {
    pub fn out_height(&self) -> usize {
        (self.height + 2 * self.padding[0] - self.kernel[0]) / self.stride + 1
    }

    pub fn out_width(&self) -> usize {
        (self.width + 2 * self.padding[1] - self.kernel[1]) / self.stride + 1
    }

    pub fn out_pixels(&self) -> usize {
        self.images * self.out_height() * self.out_width()
    }

    pub fn input_len(&self) -> usize {
        self.images * self.height * self.width * self.channels
    }

    /// The number of inputs under the window.
    pub fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1] * self.channels
    }

    /// Its places in the order of the output, from the one with the index `first` on, without end.
    #[inline(always)]
    pub fn places(&self, first: usize) -> impl Iterator<Item = Place> {
        let (height, width) = (self.out_height(), self.out_width());
        let start = Place { image: first / width / height, y: first / width % height, x: first % width };
        std::iter::successors(Some(start), move |&Place { image, y, x }| {
            Some(match (x + 1 < width, y + 1 < height) {
                (true, _) => Place { image, y, x: x + 1 },
                (false, true) => Place { image, y: y + 1, x: 0 },
                (false, false) => Place { image: image + 1, y: 0, x: 0 },
            })
        })
    }

    /// The lines and the columns of the image that it covers at `place`.
    #[inline(always)]
    pub fn covered(&self, place: Place) -> [Range<usize>; 2] {
        let along = |axis: usize, step: usize, side: usize| {
            let padded_start = step * self.stride;
            let end = padded_start + self.kernel[axis] - self.padding[axis];
            padded_start.saturating_sub(self.padding[axis])..end.min(side)
        };
        [along(0, place.y, self.height), along(1, place.x, self.width)]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Conv {
    pub window: Window,
    pub filters: usize,
}

impl Conv {
    pub fn forward(&self, image: &Buffer, weights: &Buffer, epilogue: Epilogue) -> Result<Buffer> {
        let output = image.gpu().alloc(self.window.out_pixels().saturating_mul(self.filters))?;
        on_backend!(image.gpu(), forward(self, image, weights, epilogue, &output))?;
        Ok(output)
    }

    pub fn weight_gradient(&self, image: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        let d_weights = image.gpu().alloc(self.filters * self.window.taps())?;
        on_backend!(image.gpu(), weight_gradient(self, image, d_output, &d_weights))?;
        Ok(d_weights)
    }

    pub fn input_gradient(&self, weights: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        let d_image = d_output.gpu().alloc(self.window.input_len())?;
        on_backend!(d_output.gpu(), input_gradient(self, weights, d_output, &d_image))?;
        Ok(d_image)
    }

    /// The same for each of the three.
    fn flops(&self) -> usize {
        2 * self.window.out_pixels() * self.window.taps() * self.filters
    }
}
