//! 2-D convolution with its bias and activation, and its transpose.

use super::linear::Activation;
use super::{mismatch, require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::autograd::tensor::element_count;
use crate::kernels::conv::{Conv, Window};
use crate::kernels::gemm::Epilogue;

const MAX_STRIDE: usize = 256;

/// How a window moves over an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    /// The step in both directions. Pixels left over at the far edges are not read.
    pub stride: usize,
    /// Rows added above and below, and columns added left and right. Each is smaller than the window.
    pub padding: [usize; 2],
}

impl Sliding {
    /// The checked window, and the shape of its output with `channels` channels.
    pub(super) fn over(
        self,
        op: &'static str,
        images: &Tensor,
        kernel: [usize; 2],
        out_channels: usize,
    ) -> Result<(Window, [usize; 4])> {
        let Some(window) = self.window(images.dims(op)?, kernel) else {
            let expected = format!("images that hold a {kernel:?} window with {self:?} (stride 1 to {MAX_STRIDE})");
            return Err(mismatch(op, &expected, &[images]));
        };
        let shape = [window.images, window.out_height(), window.out_width(), out_channels];
        element_count(op, &shape)?;
        Ok((window, shape))
    }

    /// `None` if the window does not fit images of this shape.
    fn window(self, [images, height, width, channels]: [usize; 4], kernel: [usize; 2]) -> Option<Window> {
        let Self { stride, padding } = self;
        let fits = |i: usize, side: usize| {
            padding[i] < kernel[i] && kernel[i] <= u16::MAX.into() && kernel[i] <= side + 2 * padding[i] && side > 0
        };
        let is_sound = (1..=MAX_STRIDE).contains(&stride) && fits(0, height) && fits(1, width) && channels > 0;
        is_sound.then_some(Window { images, height, width, channels, kernel, stride, padding })
    }
}

impl Tensor {
    /// `activation(x * weights + bias)`, the cross-correlation that deep learning calls convolution, on images
    /// `[batch, height, width, channels]` with weights `[filters, height, width, channels]`.
    pub fn conv2d(&self, weights: &Self, bias: &Self, sliding: Sliding, activation: Activation) -> Result<Self> {
        let [filters, height, width, channels] = weights.dims("conv2d")?;
        let (window, shape) = sliding.over("conv2d", self, [height, width], filters)?;
        let fits = channels == window.channels && filters > 0 && bias.shape == [filters];
        require(fits, "conv2d", "filters with the images' channels, and a bias for each", &[self, weights, bias])?;

        let conv = Conv { window, filters };
        let (x, w) = (self.buffer.clone(), weights.buffer.clone());
        let result = conv.forward(&x, &w, activation.after_bias(bias))?;
        let undo_activation = activation.backward(&result);
        Self::from_op_with_addends("conv2d", [self, weights, bias], result, &shape, move |d, wanted| {
            let d = undo_activation(d)?;
            Ok([
                when(wanted[0], || conv.input_gradient(&w, &d))?.map(Addend::from),
                when(wanted[1], || conv.weight_gradient(&x, &d))?.map(Addend::from),
                when(wanted[2], || Addend::sum(&d, [1, window.out_pixels(), filters]))?,
            ])
        })
    }

    /// The transpose of [`conv2d`](Self::conv2d) without its bias: from that convolution's output back to images with
    /// these `sides`. It is the convolution's input gradient, so its own gradients are the other two passes.
    pub(crate) fn conv2d_transposed(&self, weights: &Self, sliding: Sliding, sides: [usize; 2]) -> Result<Self> {
        let op = "conv2d_transposed";
        let [images, ..] = self.dims::<4>(op)?;
        let [filters, rows, columns, channels] = weights.dims(op)?;
        let shape = [images, sides[0], sides[1], channels];
        element_count(op, &shape)?;
        let window = sliding.window(shape, [rows, columns]);
        let has_its_output = |window: &Window| self.shape == [images, window.out_height(), window.out_width(), filters];
        let Some(window) = window.filter(has_its_output).filter(|_| filters > 0) else {
            return Err(mismatch(op, &format!("the output of a convolution of {shape:?}"), &[self, weights]));
        };

        let conv = Conv { window, filters };
        let (x, w) = (self.buffer.clone(), weights.buffer.clone());
        Self::from_op(op, [self, weights], conv.input_gradient(&w, &x)?, &shape, move |d, wanted| {
            Ok([
                when(wanted[0], || conv.forward(&d, &w, Epilogue::NONE))?,
                when(wanted[1], || conv.weight_gradient(&d, &x))?,
            ])
        })
    }
}
