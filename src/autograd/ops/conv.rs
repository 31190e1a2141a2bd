//! 2-D convolution with its bias and activation.

use super::linear::Activation;
use super::{mismatch, require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::autograd::tensor::element_count;
use crate::kernels::conv::{Conv, Window};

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
        let ([count, height, width, channels], Self { stride, padding }) = (images.dims(op)?, self);
        let fits = |i: usize, side: usize| {
            padding[i] < kernel[i] && kernel[i] <= u16::MAX.into() && kernel[i] <= side + 2 * padding[i] && side > 0
        };
        if !((1..=MAX_STRIDE).contains(&stride) && fits(0, height) && fits(1, width) && channels > 0) {
            let expected = format!("images that hold a {kernel:?} window with {self:?} (stride 1 to {MAX_STRIDE})");
            return Err(mismatch(op, &expected, &[images]));
        }
        let window = Window { images: count, height, width, channels, kernel, stride, padding };
        let shape = [count, window.out_height(), window.out_width(), out_channels];
        element_count(op, &shape)?;
        Ok((window, shape))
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
}
